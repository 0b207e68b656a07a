#pragma once

#include <cstdint>
#include <optional>

#include "kernels/marker.hpp"
#include "samples/fold.hpp"
#include "samples/store.hpp"
#include "samples/team.hpp"

/// Ways to select stored samples. All are collective. A copy is spread evenly over the ranks, and
/// its content does not depend on them.
namespace orthant::samples {

/// Cuts the samples into pieces of `length`, and draws one from each `stride` of them: images and
/// recordings are ordered, so this covers them evenly.
Store draw_subset(const Team& team, const Selection& from, Index stride, std::uint64_t seed,
                  Index length = 1);

/// The samples that a rule picks, unless there are none or more than `most`.
std::optional<Store> pick(const Team& team, const Selection& from, const kernels::Rule& rule,
                          Index most);

/// Those that a rule does not pick. It reorders `store` within `from`, and copies nothing.
Selection select_without(const Team& team, Store& store, const Selection& from,
                         const kernels::Rule& rule);

/// samples x rows on the root, and empty elsewhere.
Table gather_on_root(const Team& team, const Selection& from);
/// The same for at most `most` of the samples, or of those that a rule picks, evenly spread and
/// folded.
Table gather_on_root(const Team& team, const Selection& from, const Fold& fold, Index most,
                     const std::optional<kernels::Rule>& rule);

}  // namespace orthant::samples
