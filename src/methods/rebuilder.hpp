#pragma once

#include <vector>

#include "methods/method.hpp"
#include "samples/levels.hpp"
#include "samples/output.hpp"

namespace orthant::methods {

/// Which sources go into rebuilt data.
struct Kept {
  std::vector<Index> sources;
  /// Whether what the model does not explain stays too. The other sources are then subtracted from
  /// the data, and the kept ones serve only to fill gaps.
  bool keeps_residual = true;
};

/// Turns a source's samples into rebuilt ones, holding a few blocks at a time.
class Rebuilder {
 public:
  /// Collective. Keeps references to the model and the source.
  /// @param levels Of the source's inputs, if they have their own.
  Rebuilder(const samples::Team& team, const Model& model, const samples::Source& source,
            Table levels);

  /// Sends this rank's share to `sink`. Local.
  void emit(const samples::Team& team, const Kept& kept, Precision precision,
            const samples::Sink& sink) const;

 private:
  const Model& model_;
  samples::RecordedSource source_;
  samples::LevelledSource levelled_;
  Application application_;
};

}  // namespace orthant::methods
