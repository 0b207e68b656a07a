#include "prepare/noise_floor.hpp"

#include <algorithm>
#include <cmath>

namespace orthant::prepare {
namespace {

/// The Marchenko-Pastur bounds are limits for many dimensions. Finite noise strays this far past
/// them, and twice as far where their width is itself an estimate.
constexpr double edge_slack = 1.1;
/// Fewer eigenvalues cannot show that they are flat.
constexpr Index least_floor_dimensions = 3;
/// Noise that is worth fewer samples has no law that tells it from a few sources, or from drift.
constexpr double least_independent_samples = 50;

/// The eigenvalues after the first k.
struct Tail {
  double dimensions = 0;
  double level = 0;
  double nominal_spread = 0;   ///< Of independent noise of constant strength.
  double observed_spread = 0;  ///< The eigenvalues' variance over their squared mean.

  double top(double spread) const { return level * std::pow(1 + std::sqrt(spread), 2); }
  double bottom(double spread) const { return level * std::pow(1 - std::sqrt(spread), 2); }
};

Tail tail_after(const Frame& frame, const Spectrum& spectrum, Index k) {
  const Span& span = frame.span;
  const Eigen::ArrayXd seen = spectrum.axes.variances.segment(k, spectrum.dimensions - k);
  Tail tail{.dimensions = static_cast<double>(seen.size() + span.unseen)};
  tail.level = (seen.sum() + span.unseen_variance) / tail.dimensions;
  // With fewer samples than channels the two change places in the law.
  const bool is_short = span.unseen == 0 && span.rank() >= frame.samples - 1;
  const Index draws = is_short ? std::ssize(indices_of(span.used)) : frame.samples;
  tail.nominal_spread = (tail.dimensions + 2) / static_cast<double>(std::max<Index>(draws - k, 1));
  // Of wide data only the tail's upper edge is seen, which gives the spread too, unless the
  // largest value stands clear of the others.
  const double edge = std::min(seen(0), clear_ratio * seen(seen.size() / 2));
  tail.observed_spread = span.unseen > 0 ? std::pow(std::sqrt(edge / tail.level) - 1, 2)
                                         : (seen / tail.level - 1).square().mean();
  return tail;
}

/// The part of the tail's spread that the two halves of the samples have in common.
double lasting_spread(const Frame& frame, const Spectrum& spectrum, Index k, double dimensions) {
  const Matrix residuals = residuals_of(frame, spectrum, k);
  const Matrix early = residuals.topRows(residuals.rows() / 2);
  const Matrix late = residuals.bottomRows(residuals.rows() / 2);
  const Matrix overlaps = early * late.transpose();
  return dimensions * overlaps.squaredNorm() / (early.squaredNorm() * late.squaredNorm()) - 1;
}

std::optional<Floor> floor_of_kind(const Frame& frame, const Spectrum& spectrum, bool is_clear,
                                   bool is_widened) {
  const Vector& values = spectrum.axes.variances;
  const Index unseen = frame.span.unseen;
  const double slack = is_widened ? edge_slack * edge_slack : edge_slack;
  const Index end = spectrum.dimensions - (unseen > 0 ? 1 : least_floor_dimensions);
  for (Index k = 1; k <= end; ++k) {
    const Tail tail = tail_after(frame, spectrum, k);
    const double spread = is_widened ? tail.observed_spread : tail.nominal_spread;
    const double top = tail.top(spread);
    if (!(values(k) <= slack * top && values(k - 1) > (is_clear ? clear_ratio : slack) * top))
      continue;
    // Any spectrum that decays has a flat end, so a lesser step counts only above a long floor.
    if (!is_clear && tail.dimensions < 2 * static_cast<double>(k)) break;
    if (is_widened) {
      if (spread <= tail.nominal_spread || tail.dimensions < static_cast<double>(k) ||
          tail.dimensions < least_independent_samples * spread ||
          !(lasting_spread(frame, spectrum, k, tail.dimensions) < spread / 2))
        continue;
    } else if (unseen == 0 && spread < 0.5 &&  // beyond which the bottom is near zero, and unsure
               slack * values(spectrum.dimensions - 1) < tail.bottom(spread)) {
      continue;
    }
    return Floor{k, spread, is_widened, is_clear};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Floor> find_floor(const Frame& frame, const Spectrum& spectrum) {
  // Noise fills the channels. Where most are empty, only the plainest floor is believed.
  const Index room = std::min(std::ssize(indices_of(frame.span.used)), frame.samples);
  const bool is_filled = 2 * (spectrum.dimensions + frame.span.unseen) >= room;
  if (!is_filled) return floor_of_kind(frame, spectrum, true, false);
  for (const bool is_clear : {true, false})
    for (const bool is_widened : {false, true})
      if (!is_widened || frame.excerpt.size() > 0)
        if (const auto floor = floor_of_kind(frame, spectrum, is_clear, is_widened)) return floor;
  return std::nullopt;
}

double height_above_rest(const Frame& frame, const Spectrum& spectrum, Index k) {
  const Tail tail = tail_after(frame, spectrum, k);
  return spectrum.axes.variances(k - 1) /
         (edge_slack * tail.top(std::max(tail.nominal_spread, tail.observed_spread)));
}

}  // namespace orthant::prepare
