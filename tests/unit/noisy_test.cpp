#include <cmath>
#include <numbers>

#include "kernels/kernel.hpp"
#include "kernels/transfer.hpp"
#include "linalg/dense.hpp"
#include "methods/noisy/likelihood.hpp"
#include "metrics/metrics.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

struct Integrals {
  double log_z, mean, variance;
};

long double log_density(const noisy::Prior& prior, long double s) {
  if (std::holds_alternative<kernels::ExponentialPrior>(prior)) return s < 0 ? -HUGE_VALL : -s;
  if (std::holds_alternative<kernels::LaplacePrior>(prior))
    return -std::numbers::sqrt2 * std::abs(s) - std::numbers::ln2 / 2;
  long double sum = 0;
  const kernels::MixturePrior mixture = *noisy::as_mixture(prior);
  for (int c = 0; c < mixture.count; ++c) {
    const auto& [weight, mean, variance] = mixture.components[c];
    sum += weight * std::exp(-(s - mean) * (s - mean) / (2 * variance)) /
           std::sqrt(noisy::two_pi * variance);
  }
  return std::log(sum);
}

/// The moments of p(s) N(s; mu, tau), by the trapezium rule in log |s - origin| on either side.
Integrals integrate(const noisy::Prior& prior, double mu, double tau) {
  std::vector<std::pair<long double, long double>> nodes;  // s, and the log of its weight
  if (const auto* binary = std::get_if<kernels::BinaryPrior>(&prior)) {
    nodes = {{binary->centre - 1, std::log(0.5L)}, {binary->centre + 1, std::log(0.5L)}};
  } else {
    const bool peaks_at_zero =
        std::abs(mu) < 40 * std::sqrt(tau) + 2 * tau || !std::isfinite(log_density(prior, mu));
    const long double origin = peaks_at_zero ? 0 : mu;
    constexpr long double spacing = 0.005L;
    for (int i = -9000; i < 1000; ++i) {
      for (const int side : {-1, 1}) {
        const long double s = origin + side * std::exp(i * spacing);
        nodes.emplace_back(s, log_density(prior, s) + i * spacing + std::log(spacing));
      }
    }
  }
  long double top = -HUGE_VALL;
  for (auto& [s, log_weight] : nodes)
    top = std::max(top, log_weight -= (s - mu) * (s - mu) / (2 * tau));
  long double mass = 0;
  long double mean = 0;
  long double variance = 0;
  for (auto& [s, weight] : nodes) mass += weight = std::exp(weight - top);
  for (const auto& [s, weight] : nodes) mean += weight * s / mass;
  for (const auto& [s, weight] : nodes) variance += weight * (s - mean) * (s - mean) / mass;
  return {static_cast<double>(top + std::log(mass)) - std::log(noisy::two_pi * tau) / 2,
          static_cast<double>(mean), static_cast<double>(variance)};
}

/// With one source, a sample x = s + noise has the cavity N(x, tau).
void expect_moments(const noisy::Prior& prior, double mu, double tau, Precision precision) {
  const Integrals wanted = integrate(prior, mu, tau);
  const Matrix white = Matrix::Constant(1, 1, 1 / std::sqrt(tau));
  const auto map = linear_map(white);
  const kernels::PosteriorSums request{
      noisy::make_posterior(white, {prior}, {EStep::shared_ep, Vector::Ones(1)}, map)};
  const samples::Store store = make_store(alone(), Matrix::Constant(1, 1, mu), precision);
  std::vector<double> sums(request.size());
  kernels::tuned_kernel(request, precision)(store.block(0), sums);
  const double log_z =
      noisy::read_expectations({sums, 1}, request.posterior, white, map, white).log_z(0);
  std::array<double, 2> room{};
  kernels::make_emitter(kernels::PosteriorMoments{request.posterior, {1}, true}, precision)(
      store.block(0), room.data());
  const kernels::Rows moments{room.data(), precision, 2, 1};

  const double tolerance = precision == Precision::float32 ? 5e-5 : 1e-9;
  EXPECT_NEAR(log_z, wanted.log_z, tolerance * (1 + std::abs(wanted.log_z)));
  EXPECT_NEAR(moments.at(0, 0), wanted.mean,
              tolerance * (std::abs(wanted.mean) + std::sqrt(wanted.variance)));
  EXPECT_NEAR(moments.at(0, 1), wanted.variance, tolerance * wanted.variance + 1e-16);
}

TEST(Priors, MatchQuadratureFarIntoTheTails) {
  for (const char* name : {"exponential", "laplace", "mixture", "mixture:0.5/0/1:0.5/1/0.01",
                           "gaussian", "binary", "binary01"}) {
    for (const double tau : {1e-6, 1e-2, 3.0}) {
      for (const double mu : {-20.0, -0.25, -0.001, 0.0, 0.002, 0.125, 4.0}) {
        SCOPED_TRACE(testing::Message() << name << ", mu " << mu << ", tau " << tau);
        expect_moments(noisy::parse_prior(name), mu, tau, Precision::float64);
        expect_moments(noisy::parse_prior(name), mu, tau, Precision::float32);
      }
    }
  }
}

struct GradientCase {
  EStep e_step;
  NoiseModel noise;
  std::vector<std::string> priors;
  Index channels = 4;
  bool variational = false;
  double tolerance = 1e-6;
};

void expect_gradient(const GradientCase& c, const samples::Samples& all) {
  const Index k = std::ssize(c.priors);
  const Moments moments = all.moments();
  const Vector mean = Vector::Constant(c.channels, 0.2);
  const Vector centre = moments.mean + mean;
  const bool is_isotropic = c.noise == NoiseModel::isotropic;
  const noisy::Observations observations{all, mean,
                                         moments.covariance + centre * centre.transpose(),
                                         is_isotropic ? 3 : 0, is_isotropic ? 0.7 : 0};
  const Vector variances = Vector::LinSpaced(c.channels, 0.3, is_isotropic ? 0.3 : 0.5);
  noisy::Parameters start{0.5 * gaussian(c.channels, k, 1),
                          {c.noise, variances.asDiagonal(), 0},
                          {},
                          {c.e_step, Vector::Constant(k, 1.3), 1e-11}};
  for (const std::string& name : c.priors) start.priors.push_back(noisy::parse_prior(name));
  std::optional<noisy::Relevance> relevance;
  if (c.variational) relevance = {Vector::Constant(k, 9), 0.01 * Matrix::Identity(k, k)};

  noisy::Likelihood problem(observations, start, {}, relevance);
  for (int round = 0; round < 9; ++round) {  // until shared EP's precisions rest
    problem.try_step({});
    problem.accept();
  }
  const Vector gradient = problem.try_step({}).gradient;
  // A direction that the model allows, with every part of similar size.
  Vector step = gaussian(gradient.size(), 1, 2);
  if (c.noise == NoiseModel::full) {
    auto part = step.segment(start.mixing.size(), c.channels * c.channels);
    const Matrix square = unflatten(part, c.channels, c.channels);
    part = flatten(square + square.transpose());
  }
  const double slope =
      (problem.try_step(1e-5 * step).value - problem.try_step(-1e-5 * step).value) / 2e-5;
  EXPECT_NEAR(slope, gradient.dot(step), c.tolerance * gradient.norm());
}

TEST(Likelihood, GradientsMatchFiniteDifferences) {
  using enum EStep;
  using enum NoiseModel;
  const std::vector<std::string> all_kinds{"laplace", "mixture", "exponential"};
  int number = 0;
  for (const GradientCase& c :
       std::vector<GradientCase>{{shared_ep, isotropic, all_kinds},
                                 {shared_ep, diagonal, all_kinds},
                                 {shared_ep, full, {"gaussian", "laplace"}},
                                 {shared_ep, isotropic, all_kinds, 2},
                                 {shared_ep, isotropic, all_kinds, 4, true},
                                 {per_sample_ep, diagonal, all_kinds},
                                 {mean_field, isotropic, all_kinds},
                                 {exact, full, {"mixture", "binary01", "gaussian", "mixture"}}}) {
    SCOPED_TRACE(number++);
    with_samples({world(), 1}, gaussian(1100, c.channels, 3),
                 [&](const samples::Samples& all) { expect_gradient(c, all); });
  }
}

TEST(NoisyStart, HasEnoughNoiseWhereGapsHideAFaintOne) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const Drawn drawn =
        draw({.sources = 3, .channels = 8, .samples = 3000, .noise = 0.02, .seed = seed});
    const Matrix x = (gaussian(3000, 8, seed).array() > 2).select(std::nan(""), drawn.x);
    const Result result =
        fit_of(x, {.method = Method::noisy,
                   .sources = 3,
                   .noise = seed % 2 == 0 ? NoiseModel::isotropic : NoiseModel::diagonal});
    EXPECT_EQ(result.summary.termination, Termination::converged) << seed;
    EXPECT_NEAR(result.summary.figures.at("noise_variance"), 4e-4, 4e-5) << seed;
    EXPECT_LT(metrics::amari_distance(to_matrix(result.model.unmixing) * drawn.mixing), 0.06)
        << seed;
  }
}

}  // namespace
}  // namespace orthant::test
