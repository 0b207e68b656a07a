#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/archive.hpp"
#include "kernels/marker.hpp"
#include "kernels/requests.hpp"
#include "samples/averages.hpp"
#include "samples/fold.hpp"

namespace orthant::samples {

struct Team;
class Store;
class Conductor;

/// The root's handle on all ranks' samples, or on a selection of them. It is a value: which samples
/// it stands for never changes.
///
/// A method is serial code on the root. Each call here is broadcast to the other ranks, which do
/// their share and wait for the next. So no method mentions ranks, and none can strand one.
class Samples {
 public:
  Index count() const { return ticket_->count; }
  Index rows() const;
  /// The relative rounding error of stored values.
  double epsilon() const;
  bool is_working_set() const { return ticket_->stored < count(); }
  /// Whether these are all the samples, but for any that are held out.
  bool is_all() const { return ticket_->is_all; }
  /// How many those are.
  Index held_out() const;
  /// "all samples", or "1/64 of the samples".
  std::string description() const;
  /// The work done so far on any selection, in full passes.
  double passes() const;
  /// Saves or restores that count.
  void archive_work(Archive& archive) const;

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

  /// These less the ones that a rule picks. Nothing is copied: the samples are reordered where they
  /// lie, so smaller selections of the same ones expire, and using one then throws. If the team
  /// keeps outliers, these very samples.
  Samples without(const kernels::Rule& rule) const;
  /// samples x rows, for a small selection.
  Matrix gather() const;
  /// samples x fold.width: at most `most` of the samples, evenly spread and in their order.
  /// @param rule If given, only of those that it picks; that takes a pass.
  Matrix gather(const Fold& fold, Index most, const std::optional<kernels::Rule>& rule = {}) const;

  /// Sizes of subsets that grow from `smallest` towards these samples. Most of a search then runs
  /// on a few percent of the data.
  std::vector<Index> ladder(Index smallest, Index growth = 8) const;
  /// Calls `body` on those subsets.
  void climb(Index smallest, const std::function<void(const Samples&)>& body) const;

 private:
  friend class Conductor;
  struct Ticket {
    Index id;
    Index count;
    /// Fewer than `count` in a working set.
    Index stored;
    bool is_all;
    /// How many samples each `without` on this one's store has reordered, and how many of those
    /// calls came before it.
    std::shared_ptr<std::vector<Index>> reorderings = std::make_shared<std::vector<Index>>();
    Index earlier_reorderings = 0;
  };
  Samples(Conductor& conductor, std::shared_ptr<const Ticket> ticket)
      : conductor_(&conductor), ticket_(std::move(ticket)) {}

  Conductor* conductor_;
  std::shared_ptr<const Ticket> ticket_;
};

/// Samples with their moments.
struct Population {
  Samples samples;
  Moments moments;

  /// The same for another selection; unless it has these very samples, that costs a pass.
  Population on(const Samples& selection) const {
    return {selection, selection.count() == samples.count() ? moments : selection.moments()};
  }
  Population without(const kernels::Rule& rule) const { return on(samples.without(rule)); }

  /// Whether a part varies in every direction that these do. One that misses a rare source does
  /// not.
  bool is_covered_by(const Population& part) const;
  /// Like those of `Samples`, but grown until they cover these.
  Population subset(Index count) const;
  Population pilot(Index count) const;
  /// Like that of `Samples`, but skips the subsets that do not cover these.
  void climb(Index smallest, const std::function<void(const Population&)>& body) const;
};

/// Runs `method` on the root while the other ranks serve its passes. If it throws, all ranks do.
/// Collective.
void run_on_root(const Team& team, Store& store, std::uint64_t seed,
                 const std::function<void(const Samples&)>& method);

/// The same, for a method that returns the samples that the store is to fit from then on.
void select_on_root(const Team& team, Store& store, std::uint64_t seed,
                    const std::function<Samples(const Samples&)>& method);

}  // namespace orthant::samples
