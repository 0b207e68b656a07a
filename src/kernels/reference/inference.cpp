// The E-steps from their definitions, with a dense inverse wherever one is called for.

#include <Eigen/LU>
#include <cmath>
#include <numbers>

#include "kernels/reference/reference.hpp"

namespace orthant::kernels::reference {
namespace {

using Long = long double;
constexpr Long two_pi = 2 * std::numbers::pi_v<Long>;
constexpr int most_sweeps = 5000;
constexpr double settled = 1e-13;

/// Of p(s) N(s; mu, tau), or of a part of it.
struct Mass {
  Long log_z, mean, variance;
};

Mass total(const std::vector<Mass>& parts) {
  const Long top = std::ranges::max(parts, {}, &Mass::log_z).log_z;
  Long sum = 0;
  Mass all{0, 0, 0};
  for (const Mass& part : parts) sum += std::exp(part.log_z - top);
  all.log_z = top + std::log(sum);
  for (const Mass& part : parts) all.mean += std::exp(part.log_z - all.log_z) * part.mean;
  for (const Mass& part : parts)
    all.variance +=
        std::exp(part.log_z - all.log_z) * (part.variance + std::pow(part.mean - all.mean, 2));
  return all;
}

/// For p(s) = weight rate exp(-rate |s|) on one side of zero.
Mass ramp(Long weight, Long rate, int side, Long mu, Long tau) {
  const Long z = (side * mu - rate * tau) / std::sqrt(tau);
  const Long mass = std::erfc(-z / std::numbers::sqrt2_v<Long>) / 2;
  const Long hazard = std::exp(-z * z / 2) / std::sqrt(two_pi) / mass;
  return {std::log(weight * rate * mass) + rate * (rate * tau / 2 - side * mu),
          side * std::sqrt(tau) * (z + hazard), tau * (1 - hazard * (z + hazard))};
}

MixturePrior mixture_of(const Prior& prior) {
  return std::visit([](const auto& p) { return p.as_mixture(); }, prior).value();
}

Mass tilt(const Prior& prior, Long mu, Long tau) {
  if (std::holds_alternative<ExponentialPrior>(prior)) return ramp(1, 1, 1, mu, tau);
  if (constexpr Long rate = std::numbers::sqrt2; std::holds_alternative<LaplacePrior>(prior))
    return total({ramp(0.5, rate, 1, mu, tau), ramp(0.5, rate, -1, mu, tau)});
  const MixturePrior mixture = mixture_of(prior);
  std::vector<Mass> parts;
  for (const auto& [weight, mean, variance] : std::span(mixture.components).first(mixture.count)) {
    const Long sum = variance + tau;
    parts.push_back({std::log(weight / std::sqrt(two_pi * sum)) - std::pow(mu - mean, 2) / sum / 2,
                     (variance * mu + tau * mean) / sum, variance * tau / sum});
  }
  return total(parts);
}

/// By central differences in each component's weight logit, mean and log variance.
Vector scores_of(const Prior& prior, const std::function<Long(const Prior&)>& log_z) {
  constexpr double step = 1e-5;
  Vector scores(parameter_count(prior));
  for (Index p = 0; p < scores.size(); ++p) {
    const auto at = [&](double change) {
      MixturePrior moved = std::get<MixturePrior>(prior);
      auto& [weight, mean, variance] = moved.components[p / 3];
      const double sum = 1 + (p % 3 == 0 ? weight * std::expm1(change) : 0);
      if (p % 3 == 1) mean += change;
      if (p % 3 != 1) (p % 3 == 0 ? weight : variance) *= std::exp(change);
      for (auto& part : moved.components) part.weight /= sum;
      return log_z(moved);
    };
    scores(p) = static_cast<double>((at(step) - at(-step)) / (2 * step));
  }
  return scores;
}

void add_tilts(const std::vector<Prior>& priors, const Vector& mu, const Vector& tau, Belief& b) {
  b.cavity_variances = b.tilted_variances = b.tilted_log_z = tau;
  for (Index i = 0; i < mu.size(); ++i) {
    const Mass tilted = tilt(priors[i], mu(i), tau(i));
    b.tilted_variances(i) = static_cast<double>(tilted.variance);
    b.tilted_log_z(i) = static_cast<double>(tilted.log_z);
    b.scores.push_back(
        scores_of(priors[i], [&](const Prior& p) { return tilt(p, mu(i), tau(i)).log_z; }));
  }
}

/// Each prior is replaced by a site exp(gamma s - lambda s^2 / 2) that gives the tilted mean, and
/// unless lambda is shared also the tilted variance, as far as a positive lambda can.
void propagate(const Posterior& posterior, Belief& b) {
  constexpr double least_precision = 1e-3;
  const Index k = b.field.size();
  Vector lambda = to_vector(posterior.precisions);
  Vector gamma = Vector::Zero(k);
  Vector mu(k);
  Vector tau(k);
  const auto refresh = [&] {
    b.covariance = (b.coupling + Matrix(lambda.asDiagonal())).inverse();
    b.mean = b.covariance * (b.field + gamma);
    tau = (b.covariance.diagonal().cwiseInverse() - lambda).cwiseInverse();
    mu = tau.cwiseProduct(b.mean.cwiseQuotient(b.covariance.diagonal()) - gamma);
  };
  refresh();
  double change = 1;
  for (int sweep = 0; sweep < most_sweeps && change > settled; ++sweep) {
    change = 0;
    for (Index i = 0; i < k; ++i) {
      const Mass tilted = tilt(posterior.priors[i], mu(i), tau(i));
      const double precision =
          posterior.e_step == EStep::shared_ep
              ? lambda(i)
              : std::max(1 / static_cast<double>(tilted.variance) - 1 / tau(i), least_precision);
      const double linear =
          static_cast<double>(tilted.mean) * (precision + 1 / tau(i)) - mu(i) / tau(i);
      change = std::max(change, std::abs(linear - gamma(i)) / (1 + std::abs(linear)));
      lambda(i) = precision;
      gamma(i) = linear;
      refresh();
    }
  }
  add_tilts(posterior.priors, mu, tau, b);
  // The Gaussian integral with the sites, and each site's share put right.
  const Eigen::ArrayXd v = b.covariance.diagonal();
  b.log_z =
      b.tilted_log_z.sum() +
      (std::log((static_cast<double>(two_pi) * b.covariance).determinant()) +
       b.mean.dot(b.field + gamma) -
       ((v / tau.array()).log() + b.mean.array().square() / v - mu.array().square() / tau.array())
           .sum()) /
          2;
  const Vector excess = (b.tilted_variances.array() - v) / v.square();
  b.covariance += b.covariance * excess.asDiagonal() * b.covariance;
}

/// The best product of one-source distributions, and its bound <log likelihood> - KL(q, prior).
void factorise(const Posterior& posterior, Belief& b) {
  const Vector tau = b.coupling.diagonal().cwiseInverse();
  Vector mu = b.mean = to_matrix(posterior.covariance) * b.field;
  double change = 1;
  for (int sweep = 0; sweep < most_sweeps && change > settled; ++sweep) {
    const Vector earlier = b.mean;
    for (Index i = 0; i < tau.size(); ++i) {
      mu(i) = b.mean(i) + tau(i) * (b.field(i) - b.coupling.row(i).dot(b.mean));
      b.mean(i) = static_cast<double>(tilt(posterior.priors[i], mu(i), tau(i)).mean);
    }
    change = (b.mean - earlier).norm();
  }
  add_tilts(posterior.priors, mu, tau, b);
  b.log_z = b.mean.dot(b.field - b.coupling * b.mean / 2) + b.tilted_log_z.sum() +
            ((static_cast<double>(two_pi) * tau.array()).log() +
             (b.mean - mu).array().square() / tau.array())
                    .sum() /
                2;
  Matrix precision = b.coupling;
  if (posterior.e_step == EStep::mean_field) precision.setZero();
  precision.diagonal() = b.tilted_variances.cwiseInverse();
  b.covariance = precision.inverse();
}

/// Sums over every choice of one Gaussian component per source.
Belief enumerate(const std::vector<Prior>& priors, Belief b) {
  const Index k = b.field.size();
  Index count = 1;
  for (const Prior& prior : priors) count *= mixture_of(prior).count;
  Long sum = 0;
  Eigen::VectorX<Long> first = Eigen::VectorX<Long>::Zero(k);
  Eigen::MatrixX<Long> second = Eigen::MatrixX<Long>::Zero(k, k);
  for (Index number = 0; number < count; ++number) {
    Vector centre(k);
    Matrix width = Matrix::Zero(k, k);
    Long weight = 1;
    for (Index i = 0, rest = number; i < k; rest /= mixture_of(priors[i++]).count) {
      const auto part = mixture_of(priors[i]).components[rest % mixture_of(priors[i]).count];
      weight *= part.weight;
      centre(i) = part.mean;
      width(i, i) = part.variance;
    }
    const Matrix system = Matrix::Identity(k, k) + width * b.coupling;
    const Matrix covariance = system.inverse() * width;
    const Vector pull = b.field - b.coupling * centre;
    const Vector mean = centre + covariance * pull;
    weight *= std::exp(Long{(centre.dot(b.field + pull) + pull.dot(covariance * pull)) / 2}) /
              std::sqrt(system.determinant());
    sum += weight;
    first += weight * mean.cast<Long>();
    second += weight * Matrix(covariance + mean * mean.transpose()).cast<Long>();
  }
  b.log_z = static_cast<double>(std::log(sum));
  b.mean = (first / sum).cast<double>();
  b.covariance = (second / sum).cast<double>() - b.mean * b.mean.transpose();
  return b;
}

}  // namespace

Belief infer(const Posterior& posterior, const Vector& field, const Matrix& coupling) {
  Belief belief{field, coupling};
  if (posterior.e_step == EStep::exact) {
    belief = enumerate(posterior.priors, belief);
    for (Index i = 0; i < field.size(); ++i) {
      std::vector<Prior> moved = posterior.priors;
      belief.scores.push_back(scores_of(posterior.priors[i], [&](const Prior& prior) {
        moved[i] = prior;
        return enumerate(moved, {field, coupling}).log_z;
      }));
    }
  } else if (posterior.e_step == EStep::shared_ep || posterior.e_step == EStep::per_sample_ep) {
    propagate(posterior, belief);
  } else {
    factorise(posterior, belief);
  }
  return belief;
}

}  // namespace orthant::kernels::reference
