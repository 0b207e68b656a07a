#pragma once

#include <orthant/result.hpp>
#include <string>
#include <vector>

#include "base/coordinates.hpp"
#include "base/record.hpp"
#include "io/glimpse.hpp"

namespace orthant::report {

using io::Glimpse;

/// What is seen of one input's samples.
struct Panel {
  /// Empty if it is the only one.
  std::string name;
  /// Without the axes of length 1, but at least one.
  Shape shape;
  /// One for each of those axes.
  Coordinates coordinates;
  /// If each sample is an input of its own.
  std::vector<std::string> sample_names;
  /// The abundances, or else the sources: the leading ones.
  Glimpse amounts;
  /// Empty without abundances.
  Glimpse residual;

  bool is_map() const { return shape.size() > 1; }
};

struct Panels {
  /// Empty if the file holds the model alone.
  std::vector<Panel> shown;
  /// With those that are left out.
  Index count = 0;
};

/// More would make the page slow to open.
inline constexpr Index most_sources_shown = 256;

/// Reads a bounded part of the file. Throws `InputError`.
Panels read_panels(const Record& file, const Model& model, bool has_abundances);

/// Whether it can place this many entries on an axis: finite, and nearly all in order.
bool can_place(const Coordinate& coordinate, Index count);

}  // namespace orthant::report
