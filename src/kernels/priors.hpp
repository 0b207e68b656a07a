#pragma once

#include <array>
#include <orthant/table.hpp>
#include <variant>

/// Source priors of the noisy model, as plain data. Their formulas are in tilt.hpp.
namespace orthant::kernels {

struct MixturePrior {
  static constexpr int most_components = 8;
  struct Component {
    double weight = 0;
    double mean = 0;
    double variance = 0;

    bool operator==(const Component&) const = default;
  };

  std::array<Component, most_components> components{};
  int count = 0;
  bool learned = false;

  bool operator==(const MixturePrior&) const = default;
};

/// Rate 1.
struct ExponentialPrior {
  bool operator==(const ExponentialPrior&) const = default;
};

/// Rate sqrt 2, for unit variance.
struct LaplacePrior {
  bool operator==(const LaplacePrior&) const = default;
};

/// centre - 1 or centre + 1, with equal chance.
struct BinaryPrior {
  double centre = 0;

  bool operator==(const BinaryPrior&) const = default;
};

struct GaussianPrior {
  bool operator==(const GaussianPrior&) const = default;
};

using Prior =
    std::variant<MixturePrior, ExponentialPrior, LaplacePrior, BinaryPrior, GaussianPrior>;

/// A learned mixture has, per component, a weight's logit, a mean and a log variance.
inline Index parameter_count(const Prior& prior) {
  const auto* mixture = std::get_if<MixturePrior>(&prior);
  return mixture != nullptr && mixture->learned ? 3 * mixture->count : 0;
}

}  // namespace orthant::kernels
