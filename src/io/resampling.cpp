#include "io/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/coordinates.hpp"

namespace orthant::io {
namespace {

/// Of a channel's width: positions that differ by less were only rounded differently.
constexpr double same_position = 0.01;
/// With fewer rows to a channel, the table is about as coarse, and a mean would only blur it.
constexpr Index least_rows_averaged = 3;

/// Straight lines between a table's rows.
class Polyline {
 public:
  Polyline(const Table& table, const std::vector<double>& positions)
      : table_(table), rows_(positions.size()) {
    std::iota(rows_.begin(), rows_.end(), 0);
    std::ranges::stable_sort(rows_, {}, [&](Index row) { return positions[row]; });
    for (const Index row : rows_) positions_.push_back(positions[row]);
  }

  double least() const { return positions_.front(); }
  double most() const { return positions_.back(); }
  Index count_below(double position) const {
    return std::ranges::lower_bound(positions_, position) - positions_.begin();
  }
  /// That of a row, if one lies so near.
  double snapped(double position, double slack) const {
    const Index next = count_below(position - slack);
    return next < std::ssize(positions_) && positions_[next] <= position + slack ? positions_[next]
                                                                                 : position;
  }
  bool has_row_at(double position) const {
    return std::ranges::binary_search(positions_, position);
  }

  double at(double position, Index column) const {
    const Index next = count_below(position);
    const double after = table_(rows_[next], column);
    if (positions_[next] == position) return after;
    return std::lerp(table_(rows_[next - 1], column), after,
                     (position - positions_[next - 1]) / (positions_[next] - positions_[next - 1]));
  }

  double mean(double from, double to, Index column) const {
    double area = 0;
    double left = from;
    for (Index next = count_below(from); left < to; ++next) {
      const double right = std::min(positions_[next], to);
      area += (right - left) * at(std::midpoint(left, right), column);
      left = right;
    }
    return area / (to - from);
  }

 private:
  const Table& table_;
  std::vector<Index> rows_;
  std::vector<double> positions_;
};

}  // namespace

Resampled resample(const Table& table, const std::vector<double>& positions,
                   const std::vector<double>& targets) {
  const std::vector<double> widths = spacings_of(targets);
  // Where two detectors overlap, only the order tells which row is whose.
  bool is_same = positions.size() == targets.size();
  for (std::size_t j = 0; j < targets.size() && is_same; ++j)
    is_same = std::abs(positions[j] - targets[j]) <= same_position * widths[j];
  if (is_same) return {table};

  const Polyline line(table, positions);
  Resampled result{{std::ssize(targets), table.columns,
                    std::vector<double>(targets.size() * table.columns, NAN)}};
  for (Index j = 0; j < std::ssize(targets); ++j) {
    const double slack = same_position * widths[j];
    const double centre = line.snapped(targets[j], slack);
    if (centre < line.least() || centre > line.most()) continue;
    const double from = std::max(targets[j] - widths[j] / 2, line.least());
    const double to = std::min(targets[j] + widths[j] / 2, line.most());
    const bool is_averaged =
        line.count_below(to) - line.count_below(from + slack) >= least_rows_averaged;
    result.averaged += is_averaged ? 1 : 0;
    result.interpolated += is_averaged || line.has_row_at(centre) ? 0 : 1;
    for (Index i = 0; i < table.columns; ++i)
      result.table.values[j * table.columns + i] =
          is_averaged ? line.mean(from, to, i) : line.at(centre, i);
  }
  return result;
}

}  // namespace orthant::io
