#include "simulate/mixture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <orthant/error.hpp>

#include "linalg/dense.hpp"

namespace orthant::simulate {
namespace {

using std::numbers::pi;
using std::numbers::sqrt2;

/// Each has unit variance, but for the half-Cauchy, which has none. Pictures are drawn apart.
const std::map<std::string, double (*)(Random&)>& distributions() {
  static const std::map<std::string, double (*)(Random&)> all{
      {"exponential", [](Random& r) { return r.exponential(); }},
      {"uniform", [](Random& r) { return std::sqrt(12.0) * r.uniform(); }},
      {"gamma", [](Random& r) { return (r.exponential() + r.exponential()) / sqrt2; }},
      {"half-normal", [](Random& r) { return std::abs(r.normal()) / std::sqrt(1 - 2 / pi); }},
      {"half-cauchy", [](Random& r) { return std::tan(pi / 2 * r.uniform()); }},
      {"sparse",
       [](Random& r) { return r.uniform() < 0.7 ? 0 : r.exponential() / std::sqrt(0.51); }},
      {"laplace", [](Random& r) { return (r.uniform() < 0.5 ? -1 : 1) / sqrt2 * r.exponential(); }},
      {"mixture",
       [](Random& r) {
         const double width = r.uniform() < 0.5 ? 1 : 0.1;
         return width * r.normal() / std::sqrt(0.505);
       }},
      {"binary", [](Random& r) { return r.uniform() < 0.5 ? -1.0 : 1.0; }},
      {"gaussian", [](Random& r) { return r.normal(); }},
      {"pictures", nullptr}};
  return all;
}

/// Rings, stripes, spots and spokes in turn, at (x, y) in the unit square: the positive part of a
/// wave, at about unit variance. Each source has its own frequency, so they barely correlate.
double picture(Index source, double x, double y, std::uint64_t seed) {
  Random random(seed, Random::Purpose::picture, source);
  const double frequency = 2 * pi * (4 + 1.3 * static_cast<double>(source));
  const double turn = pi * random.uniform();
  x -= 0.35 + 0.3 * random.uniform();
  y -= 0.35 + 0.3 * random.uniform();
  const double along = x * std::cos(turn) + y * std::sin(turn);
  const double across = y * std::cos(turn) - x * std::sin(turn);
  constexpr double wave_deviation = 0.3856;
  constexpr double spot_deviation = 0.2897;
  const auto crest = [](double phase) { return std::max(std::sin(phase), 0.0) / wave_deviation; };
  switch (source % 4) {
    case 0:
      return crest(frequency * std::hypot(x, y));
    case 1:
      return crest(frequency * along + 2 * std::sin(9 * across));
    case 2:
      return std::max(std::sin(frequency * along) * std::sin(frequency * across), 0.0) /
             spot_deviation;
    default:
      return crest(static_cast<double>(8 + source) * std::atan2(across, along));
  }
}

/// The most nearly square picture with this many pixels.
std::vector<Index> picture_shape(Index pixels) {
  auto rows = static_cast<Index>(std::sqrt(static_cast<double>(pixels)));
  while (pixels % rows != 0) --rows;
  if (pixels > 16 * rows * rows)
    throw InputError(fmt::format(
        "`recipe.samples` {}: pictures need a product of two similar numbers, such as 262144",
        pixels));
  return {rows, pixels / rows};
}

Recipe with_defaults(Recipe recipe) {
  if (!recipe.channels) recipe.channels = recipe.sources;
  if (recipe.distributions.empty()) recipe.distributions = {"exponential"};
  return recipe;
}

Table random_mixing(const Recipe& recipe) {
  Random random(recipe.seed, Random::Purpose::mixing);
  const Index rank = std::min(recipe.sources, *recipe.channels);
  Vector values = Vector::LinSpaced(rank, 0, -std::log(recipe.condition)).array().exp();
  values *= std::sqrt(static_cast<double>(rank)) / values.norm();
  const Matrix left =
      linalg::random_orthogonal(*recipe.channels, rank, random) * values.asDiagonal();
  return to_table(left * linalg::random_orthogonal(rank, recipe.sources, random));
}

}  // namespace

std::vector<std::string> distribution_names() {
  std::vector<std::string> names;
  for (const auto& [name, draw] : distributions()) names.push_back(name);
  return names;
}

Mixture::Mixture(Recipe recipe)
    : recipe_(with_defaults(std::move(recipe))),
      shape_{recipe_.samples},
      mixing_(random_mixing(recipe_)) {
  for (Index i = 0; i < recipe_.sources; ++i) {
    const std::string& name = recipe_.distributions[i % recipe_.distributions.size()];
    const auto found = distributions().find(name);
    if (found == distributions().end())
      throw InputError(fmt::format("`recipe.distributions` {}: unknown; choose from {}", name,
                                   fmt::join(distribution_names(), ", ")));
    distributions_.push_back(found->second);
    if (found->second == nullptr) shape_ = picture_shape(recipe_.samples);
  }
}

void Mixture::draw(Index sample, std::span<double> sources, std::span<double> channels) const {
  Random random(recipe_.seed, Random::Purpose::sources, sample);
  const auto width = static_cast<double>(shape_.back());
  const auto [row, column] = std::div(sample, shape_.back());
  for (Index i = 0; i < recipe_.sources; ++i)
    sources[i] = recipe_.baseline + (distributions_[i] != nullptr
                                         ? distributions_[i](random)
                                         : picture(i, static_cast<double>(column) / width,
                                                   static_cast<double>(row) / width, recipe_.seed));
  Random noise(recipe_.seed, Random::Purpose::noise, sample);
  const Eigen::Map<const Vector> s(sources.data(), recipe_.sources);
  for (Index j = 0; j < mixing_.rows; ++j) {
    channels[j] = s.dot(Eigen::Map<const Vector>(&mixing_.values[j * s.size()], s.size()));
    if (recipe_.noise > 0) channels[j] += recipe_.noise * noise.normal();
  }
}

}  // namespace orthant::simulate
