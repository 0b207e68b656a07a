#pragma once

#include <orthant/table.hpp>
#include <span>
#include <string>
#include <vector>

namespace orthant::report {

struct Axis {
  std::string label;
  double low = 0;
  double high = 1;
  bool is_logarithmic = false;
  /// For the whole numbers from 0, in place of ticks.
  std::vector<std::string> names;

  /// Just covers the values that it can show.
  static Axis around(std::string label, std::span<const double> values,
                     bool is_logarithmic = false);
};

/// An SVG plot. Values that an axis cannot show, such as NaN, leave a gap.
class Chart {
 public:
  Chart(int width, int height, Axis x, Axis y);

  /// Many points are drawn as their envelope, so that the size is bounded.
  /// @param series Picks the colour.
  void line(std::span<const double> x, std::span<const double> y, int series = 0);
  void dots(std::span<const double> x, std::span<const double> y, int series = 0);
  /// From zero, or from the bottom.
  void bars(std::span<const double> x, std::span<const double> y, double width);
  /// A dashed vertical line.
  void divide(double x);

  std::string svg() const;

 private:
  double across(double x) const;
  double up(double y) const;
  std::string axes() const;

  int width_;
  int height_;
  Axis x_;
  Axis y_;
  double bottom_;
  std::string marks_;
};

/// 0, step, 2 step, ...
std::vector<double> counting(Index count, double step = 1);

}  // namespace orthant::report
