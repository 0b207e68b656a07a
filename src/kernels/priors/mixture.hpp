#ifndef ORTHANT_KERNELS_PRIORS_MIXTURE_HPP
#define ORTHANT_KERNELS_PRIORS_MIXTURE_HPP

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "kernels/priors/facts.hpp"

namespace orthant::kernels {

/// Gaussians, perhaps of zero width.
struct MixturePrior {
  static constexpr int most_components = 8;
  struct Component {
    double weight = 0;
    double mean = 0;
    double variance = 0;

    bool operator==(const Component&) const = default;
    friend void serialize(auto& archive, Component& c) { archive(c.weight, c.mean, c.variance); }
  };

  std::array<Component, most_components> components{};
  int count = 0;
  bool learned = false;

  /// The learned one starts near a Gaussian, with unequal parts so that they can separate.
  static NamedPriors<MixturePrior> named() {
    return {{"mixture", {{{{0.3, -0.7, 0.9}, {0.4, 0, 0.4}, {0.3, 0.7, 0.9}}}, 3, true}}};
  }
  PriorFacts facts() const {
    const auto parts = std::span(components).first(count);
    PriorFacts result{0, true};
    for (const Component& part : parts) {
      result.mean += part.weight * part.mean;
      const Component mirrored{part.weight, -part.mean, part.variance};
      result.is_symmetric =
          result.is_symmetric && std::count(parts.begin(), parts.end(), mirrored) > 0;
    }
    return result;
  }
  std::optional<MixturePrior> as_mixture() const { return *this; }
  bool operator==(const MixturePrior&) const = default;
  friend void serialize(auto& archive, MixturePrior& p) {
    archive(p.components, p.count, p.learned);
  }
};

}  // namespace orthant::kernels

#endif

#ifdef ORTHANT_DEFINE_SITES
HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

template <class C>
struct Site<MixturePrior, C> {
  static constexpr int most = MixturePrior::most_components;
  const MixturePrior* prior;
  C tau;
  std::array<C, most> precision, log_scale;

  HWY_INLINE Site(const MixturePrior& mixture, C cavity) : prior(&mixture), tau(cavity) {
    for (int c = 0; c < mixture.count; ++c) {
      const auto& [weight, mean, variance] = mixture.components[c];
      precision[c] = 1 / (variance + tau);
      log_scale[c] = 0.5 * (log(weight * weight * precision[c]) - log_two_pi);
    }
  }

  template <class T>
  HWY_INLINE Tilt<T> tilt(Pack<T> mu, Pack<T>* scores) const {
    // A fixed count keeps the usual mixture in registers.
    return prior->count == 3 ? tilt(mu, scores, 3) : tilt(mu, scores, prior->count);
  }

  template <class T>
  HWY_INLINE Tilt<T> tilt(Pack<T> mu, Pack<T>* scores, int count) const {
    std::array<Pack<T>, most> slope;
    std::array<Pack<T>, most> share;
    Pack<T> top = -1e37;
    for (int c = 0; c < count; ++c) {
      const Pack<T> distance = mu - prior->components[c].mean;
      slope[c] = distance * precision[c];
      share[c] = log_scale[c] - 0.5 * distance * slope[c];
      top = max(top, share[c]);
    }
    Pack<T> sum = 0;
    Pack<T> score = 0;
    for (int c = 0; c < count; ++c) {
      share[c] = exp_of_negative(share[c] - top);
      sum += share[c];
      score += share[c] * slope[c];
    }
    const Pack<T> scale = 1 / sum;
    Tilt<T> result{top + log(sum), score * scale, 0, 0, 0};
    for (int c = 0; c < count; ++c) {
      const auto& [weight, mean, variance] = prior->components[c];
      const Pack<T> q = share[c] * scale;
      const Pack<T> spread = (slope[c] - result.score) * (slope[c] - result.score);
      result.curvature += q * (precision[c] - spread);
      result.mean += q * (mean + variance * slope[c]);
      result.variance += q * tau * (variance * precision[c] + tau * spread);
      if (scores == nullptr) continue;
      scores[3 * c] = q - weight;
      scores[3 * c + 1] = q * slope[c];
      scores[3 * c + 2] = 0.5 * variance * q * (slope[c] * slope[c] - precision[c]);
    }
    return result;
  }
};

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
