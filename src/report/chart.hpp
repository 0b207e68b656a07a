#pragma once

#include <orthant/table.hpp>
#include <span>
#include <string>
#include <vector>

namespace orthant::report {

/// In pixels; the height is without the axis below.
struct Size {
  int width = 0;
  int height = 0;
};

struct Axis {
  std::string label;
  double low = 0;
  double high = 1;
  bool is_logarithmic = false;
  /// For the whole numbers from 0, in place of ticks.
  std::vector<std::string> names;
  /// It then takes no room, for a small chart or one that shares its neighbour's.
  bool is_hidden = false;
  /// Whether ticks lie only on whole numbers.
  bool is_whole = false;

  /// Just covers the values that it can show.
  static Axis around(std::string label, std::span<const double> values,
                     bool is_logarithmic = false);
  /// With room for a bar at each of 0, 1, ...; by name if all have one and they can be read.
  static Axis of_bars(std::string label, Index count, const std::vector<std::string>& names);

  Axis hidden(bool hides = true) const;
};

/// An SVG plot. Values that an axis cannot show, such as NaN, leave a gap.
class Chart {
 public:
  Chart(Size size, Axis x, Axis y);

  /// Many points are drawn as their envelope, so that the size is bounded.
  /// @param series Picks the colour.
  void line(std::span<const double> x, std::span<const double> y, Index series);
  void dots(std::span<const double> x, std::span<const double> y, Index series);
  /// @param bases Where each begins; by default at zero, or at the bottom.
  void bars(std::span<const double> x, std::span<const double> y, double width, Index series,
            std::span<const double> bases = {});
  /// A dashed vertical line.
  void divide(double x);

  std::string svg() const;

 private:
  double across(double x) const;
  double up(double y) const;
  std::string x_axis() const;
  std::string y_axis() const;

  int width_;
  Axis x_;
  Axis y_;
  double left_;
  double right_;
  double bottom_;
  double height_;
  std::string marks_;
};

/// More bars than this are too thin to name, and a line takes their place.
inline constexpr Index most_bars = 40;
/// Of the distance between bars.
inline constexpr double bar_width = 0.75;

/// Layer i is series i, on top of those before it; what is negative counts as zero.
std::string stacked_bars(Size size, const Axis& x, const std::string& label,
                         std::vector<std::vector<double>> layers);

/// 0, step, 2 step, ...
std::vector<double> counting(Index count, double step = 1);

}  // namespace orthant::report
