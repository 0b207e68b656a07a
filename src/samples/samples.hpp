#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "kernels/marker.hpp"
#include "kernels/requests.hpp"
#include "parallel/archive.hpp"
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
  bool is_working_set() const { return selection_->stored < count(); }
  /// How many of all the samples are held out.
  Index held_out() const;
  bool is_all() const { return selection_->id == 0; }
  /// "all samples", or "1/64 of the samples".
  std::string description() const;
  /// The work done so far on any selection, in full passes.
  double passes() const;
  /// Saves or restores that count.
  void archive_work(parallel::Archive& archive) const;

  /// One pass.
  Averages average(const kernels::Request& request) const;
  Moments moments() const;

  /// A random subset with at least `count` samples; all of them if that would save little.
  /// It is freed with its last handle.
  Samples subset(Index count) const;
  /// Like `subset`, but a copy even of all the samples, if they are few: a place to experiment.
  Samples pilot(Index count) const;
  /// The samples that a rule picks, standing in for all: sums over them are divided by this
  /// `count()`. None if they would take too much memory.
  std::optional<Samples> working_set(const kernels::Rule& rule, double expected_share) const;

  /// Leaves out of this selection the samples that a rule picks, and returns how many.
  Index hold_out(const kernels::Rule& rule) const;
  /// Takes all held-out samples back.
  void readmit() const;
  /// samples x rows, for a small selection.
  Matrix gather() const;

  /// Calls `body` on subsets that grow from `smallest`, and last on all samples. Most of a search
  /// then runs on a few percent of the data.
  void climb(Index smallest, const std::function<void(const Samples&)>& body) const;

 private:
  friend class Conductor;
  struct Selection {
    Index id;
    Index count;
    /// Fewer than `count` in a working set.
    Index stored;
  };
  Samples(Conductor& conductor, std::shared_ptr<Selection> selection)
      : conductor_(&conductor), selection_(std::move(selection)) {}

  Conductor* conductor_;
  std::shared_ptr<Selection> selection_;
};

/// Samples with their moments.
struct Population {
  Samples samples;
  Moments moments;

  /// The same for a selection from these samples; unless it is all of them, that costs a pass.
  Population on(const Samples& selection) const {
    return {selection, selection.count() == samples.count() ? moments : selection.moments()};
  }
};

/// Runs `method` on the root while the other ranks serve its passes. If it throws, all ranks do.
/// Collective.
void run_on_root(const Team& team, Store& store, std::uint64_t seed,
                 const std::function<void(const Samples&)>& method);

}  // namespace orthant::samples
