#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "kernels/requests.hpp"
#include "samples/averages.hpp"

namespace orthant::samples {

struct Team;
class Store;
class Conductor;

/// The root's handle on all ranks' samples, or on a subset of them.
///
/// A method is serial code on the root. Each call here is broadcast to the other ranks, which do
/// their share and wait for the next. So no method mentions ranks, and none can strand one.
class Samples {
 public:
  Index count() const { return selection_->count; }
  Index rows() const;
  /// The relative rounding error of stored values.
  double epsilon() const;
  bool is_all() const { return selection_->id == 0; }
  /// "all samples", or "1/64 of the samples".
  std::string description() const;
  /// The work done so far on any selection, in full passes.
  double passes() const;

  /// One pass.
  Averages average(const kernels::Request& request) const;
  Moments moments() const;

  /// A random subset with at least `count` samples; all of them if that would save little.
  /// It is freed with its last handle.
  Samples subset(Index count) const;

  /// Calls `body` on subsets that grow from `smallest`, and last on all samples. Most of a search
  /// then runs on a few percent of the data.
  void climb(Index smallest, const std::function<void(const Samples&)>& body) const;

 private:
  friend class Conductor;
  struct Selection {
    Index id;
    Index count;
  };
  Samples(Conductor& conductor, std::shared_ptr<const Selection> selection)
      : conductor_(&conductor), selection_(std::move(selection)) {}

  Conductor* conductor_;
  std::shared_ptr<const Selection> selection_;
};

/// Runs `method` on the root while the other ranks serve its passes. If it throws, all ranks do.
/// Collective.
void run_on_root(const Team& team, const Store& store, std::uint64_t seed,
                 const std::function<void(const Samples&)>& method);

}  // namespace orthant::samples
