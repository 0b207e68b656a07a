#pragma once

#include <optional>

#include "methods/noisy/constraints.hpp"
#include "methods/noisy/e_step.hpp"
#include "methods/noisy/fisher.hpp"
#include "methods/noisy/noise.hpp"
#include "optimize/lbfgs.hpp"
#include "samples/samples.hpp"

namespace orthant::noisy {

/// The samples u that the model u = A s + noise is fitted to. The store holds u less `mean`.
struct Observations {
  samples::Samples samples;
  Vector mean;
  /// <u u'> over `samples`.
  Matrix second_moment;
  /// Dimensions that were dropped as pure isotropic noise, and their total variance.
  Index unseen = 0;
  double unseen_variance = 0;

  /// Whether the store also holds a flag per value, for the ones that are present.
  bool has_gaps() const { return samples.rows() > mean.size(); }
  /// A matrix for u, as one for the stored rows.
  Matrix for_stored(const Matrix& matrix) const;

  /// Takes `second_moment` from the samples, which costs a pass.
  void measure();
  /// The same for a subset, which costs a pass over it.
  Observations on(const samples::Samples& subset) const;
  /// The same for at least `count` samples, and more until they vary in every direction about as
  /// all do. A subset that missed the rare large values would learn far too little noise.
  Observations subset(Index count) const;
};

struct Parameters {
  Matrix mixing;
  Noise noise;
  std::vector<Prior> priors;
  Approximation approximation;

  friend void serialize(auto& archive, Parameters& p) {
    archive(p.mixing, p.noise, p.priors, p.approximation);
  }
};

/// Variational Bayes: column i of A has the prior N(0, I / alpha_i), and its rows share one
/// posterior covariance.
struct Relevance {
  Vector alpha;
  Matrix row_covariance;
};

struct Unknowns {
  bool mixing = true;
  bool noise = true;
  Constraints constraints;
  /// Pulls learned priors towards their start, with the weight of this many samples.
  double prior_restraint = 0;
};

/// Minus the log-likelihood per sample. A step lists the changes of A, of the noise and of the
/// learned priors, in that order; each part is empty where that is known.
class Likelihood : public optimize::Problem {
 public:
  Likelihood(const Observations& observations, Parameters start, Unknowns unknowns,
             std::optional<Relevance> relevance = std::nullopt);

  optimize::Evaluation try_step(const Vector& step) override;
  void accept() override;
  Vector precondition(const Vector& gradient) const override;
  double boldness(const Vector& step) const override;
  void confine(Vector& step) const override;
  /// The likelihood still to gain, were it a parabola.
  double distance(const Vector& step, const Vector& gradient) const override {
    return std::abs(step.dot(gradient)) / 2;
  }
  Matrix unmixing() const override;
  void state(Archive& archive) override;

  Parameters moved(const Vector& step) const;
  /// The M-step from the current point.
  Vector em_step() const;
  const Parameters& parameters() const { return current_.parameters; }
  const Expectations& expectations() const { return current_.expected; }

 private:
  struct Point {
    Parameters parameters;
    Expectations expected;
    Matrix mixing_gradient;  ///< Of the log-likelihood, unconstrained.
    Matrix noise_gradient;   ///< With respect to a general D.
    double unseen_gradient = 0;
    Freedom freedom;
  };

  Index mixing_size() const { return unknowns_.mixing ? parameters().mixing.size() : 0; }
  Index noise_size() const { return unknowns_.noise ? parameters().noise.size() : 0; }
  Matrix mixing_part(const Vector& step) const;
  Vector join(const Matrix& mixing, const Vector& noise, const std::vector<Vector>& priors) const;
  std::vector<Vector> prior_parts(const Vector& step) const;
  double evaluate(Point& point) const;
  Matrix solve_mixing(const Matrix& gradient) const;
  void retune();

  const Observations& observations_;
  Unknowns unknowns_;
  std::optional<Relevance> relevance_;
  Point current_;
  Point trial_;
  /// How far the last retuning may have moved the objective.
  double retuning_shift_ = 0;
  // The preconditioner's parts, at the current point.
  MixingFisher fisher_;
  Matrix noise_solver_;
  std::vector<Matrix> prior_solvers_;
};

}  // namespace orthant::noisy
