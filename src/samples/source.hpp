#pragma once

#include <string>

#include "kernels/block.hpp"
#include "parallel/communicator.hpp"
#include "samples/scratch.hpp"
#include "samples/share.hpp"

namespace orthant::samples {

/// The ranks and threads that work together.
struct Team {
  const parallel::Communicator& comm;
  int threads = 1;
  Storage storage;
};

enum class Role : std::uint8_t {
  fitted,
  unfitted,  ///< Gets sources, but stays out of the fit.
  masked,
};

/// Raw samples, as one rank sees them: a dataset, or a caller's memory.
class Source {
 public:
  virtual ~Source() = default;

  virtual Index channels() const = 0;
  virtual const Share& share() const = 0;
  /// Samples of this rank's share, by global index, in a type that holds them exactly.
  /// The view may point into `buffer`. Several threads may call at once.
  virtual kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const = 0;

  /// Of the same samples; empty if all are fitted.
  virtual std::vector<Role> roles(Index /*first*/, Index /*count*/) const { return {}; }
  /// Ascending.
  virtual std::vector<Index> unwanted_channels() const { return {}; }

  /// For messages.
  virtual std::string name() const = 0;
  /// What was done to the stored values, in words.
  virtual std::vector<std::string> notes() const { return {}; }
  virtual std::string describe_sample(Index sample) const { return std::to_string(sample); }
};

}  // namespace orthant::samples
