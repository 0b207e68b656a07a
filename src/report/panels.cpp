#include "report/panels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "base/shape.hpp"
#include "io/container.hpp"
#include "report/colours.hpp"

namespace orthant::report {
namespace {

/// Nobody scrolls through more.
constexpr Index most_panels = 100;
/// Over all inputs but the first: enough for a composite of each.
constexpr Index most_later_tiles = most_panels * std::ssize(source_colours);
/// Of all sources and inputs together; they take about a second to read and to sort.
constexpr Index most_values = 6'000'000;
/// Likewise, of the maps; a point adds up to three bytes to the page.
constexpr Index most_map_points = 3'000'000;
/// No map is drawn larger.
constexpr Index most_map_side = 512;

/// One input's samples, in the datasets whose names end in `suffix`.
struct Place {
  std::string suffix;
  Shape shape;
  Index first = 0;
};

class Layout {
 public:
  explicit Layout(const Record& file) : file_(file.name()) {
    for (const Entry& entry : file.entries())
      if (entry.is_numeric) shapes_[entry.path] = entry.shape;
  }

  /// A place for each input; but inputs of one sample each share one.
  std::vector<Place> places(Index inputs) const {
    std::vector<Place> all;
    if (!shapes_.contains("/sources")) {
      for (Index i = 0; shapes_.contains(fmt::format("/sources_{}", i)); ++i)
        all.push_back({fmt::format("_{}", i), sample_shape(fmt::format("_{}", i))});
      return all;
    }
    Shape shape = sample_shape("");
    if (shape[0] % inputs != 0 || element_count(shape) == inputs) return {{"", shape}};
    shape[0] /= inputs;
    for (Index i = 0; i < inputs; ++i) all.push_back({"", shape, i * shape[0]});
    return all;
  }

  /// @param row The axes after the samples'.
  std::string checked(const std::string& name, const Place& place, const Shape& row) const {
    Shape shape = sample_shape(place.suffix);
    shape.insert(shape.end(), row.begin(), row.end());
    std::string path = name + place.suffix;
    if (!shapes_.contains(path) || shapes_.at(path) != shape) refuse(path);
    return path;
  }

 private:
  [[noreturn]] void refuse(const std::string& path) const {
    throw InputError(fmt::format(
        "{}:{}: is missing, or does not go with /mixing and the rest; the result is damaged", file_,
        path));
  }

  Shape sample_shape(const std::string& suffix) const {
    const Shape& shape = shapes_.at("/sources" + suffix);
    double count = 1;
    for (const Index length : shape) count *= static_cast<double>(length);
    if (shape.size() < 2 || count < 1 || count > 0x1p62) refuse("/sources" + suffix);
    return {shape.begin(), shape.end() - 1};
  }

  std::string file_;
  std::map<std::string, Shape> shapes_;
};

Panel panel_of(const Shape& shape, const Coordinates& coordinates) {
  Panel panel;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const bool is_known = coordinates.size() == shape.size() && coordinates[axis] &&
                          can_place(*coordinates[axis], shape[axis]);
    panel.shape.push_back(shape[axis]);
    panel.coordinates.push_back(is_known ? coordinates[axis] : std::nullopt);
  }
  return panel.shape.empty() ? Panel{.shape = {1}, .coordinates = {std::nullopt}} : panel;
}

}  // namespace

bool can_place(const Coordinate& coordinate, Index count) {
  const std::vector<double>& values = coordinate.values;
  return values.empty() ? coordinate.step != 0 && std::isfinite(coordinate.at(count))
                        : std::ssize(values) == count && runs_one_way(values);
}

Panels read_panels(const Record& file, const Model& model, bool has_abundances) {
  const Reading& reading = model.reading;
  const Index k = model.mixing.columns;
  const Index inputs =
      reading.join == Join::samples ? std::max<Index>(std::ssize(reading.inputs), 1) : 1;
  const Layout layout(file);
  const std::vector<Place> places = layout.places(inputs);
  Panels panels{.count = std::ssize(places)};
  const Index shown = std::min(panels.count, most_panels);
  const Index first_columns = std::min(k, most_sources_shown);
  const Index later_columns = std::min(first_columns, most_later_tiles / std::max<Index>(shown, 1));
  const Index tiles = first_columns + (shown - 1) * later_columns + (has_abundances ? shown : 0);
  for (Index i = 0; i < shown; ++i) {
    const Place& place = places[i];
    // Only the first input's coordinates are on record.
    Panel panel =
        i == 0 ? panel_of(place.shape, reading.sample_coordinates) : panel_of(place.shape, {});
    if (panels.count > 1)
      panel.name = fmt::format("Input {}{}", i,
                               i < std::ssize(reading.inputs) ? ": " + reading.inputs[i] : "");
    if (panels.count == 1 && inputs > 1 && panel.shape == Shape{inputs})
      for (const std::string& input : reading.inputs)
        panel.sample_names.push_back(
            std::filesystem::path(input.substr(0, input.rfind(":/"))).stem());
    io::Portion portion{
        layout.checked(has_abundances ? "/abundances" : "/sources", place, {k}),
        place.shape,
        place.first,
        i == 0 ? first_columns : later_columns,
        most_values / tiles,
        std::min<Index>(most_map_side, std::lround(std::sqrt(most_map_points / tiles)))};
    panel.amounts = io::read_glimpse(file.name(), portion);
    if (has_abundances) {
      portion.dataset = layout.checked("/residual", place, {});
      portion.columns = 1;
      panel.residual = io::read_glimpse(file.name(), portion);
    }
    panels.shown.push_back(std::move(panel));
  }
  return panels;
}

}  // namespace orthant::report
