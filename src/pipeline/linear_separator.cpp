// The methods whose sources are a linear function of white samples.

#include <fmt/format.h>

#include <orthant/error.hpp>

#include "ica/ica.hpp"
#include "linalg/dense.hpp"
#include "names.hpp"
#include "nonneg/nonneg.hpp"
#include "nonneg/profile.hpp"
#include "pipeline/separator.hpp"
#include "whiten/uncentred.hpp"

namespace orthant::pipeline {
namespace {

class LinearSeparator : public Separator {
 public:
  LinearSeparator(const Frame& frame, const Options& options, Journal& journal)
      : frame_(frame),
        options_(options),
        journal_(journal),
        k_(frame.sources),
        whitening_(whiten::whiten(frame.span, frame.axes, frame.channels,
                                  std::min(k_, frame.span.rank()))),
        weights_(whiten::used_weights(frame.span, frame.channels)),
        projection_(whitening_.matrix),
        inverse_(whitening_.inverse) {
    const Index rank = frame.span.rank();
    const Refinement wanted = options.refinement.value_or(Refinement::automatic);
    const bool may_use_cone = nonneg::is_refined(options) &&
                              (wanted == Refinement::automatic || wanted == Refinement::cone);
    if (nonneg::is_refined(options) && k_ <= rank + (may_use_cone ? 1 : 0))
      uncentred_ = whiten::whiten_about_origin(frame.span, frame.axes, whitening_, frame.channels,
                                               weights_, k_);
    if (k_ > rank && uncentred_.matrix.rows() == 0)
      throw InputError(fmt::format("{}: -k {} is above the data's rank; give -k {} or less",
                                   frame.name, k_, rank));
    if (uncentred_.extra_row.rows() == 0) return;
    projection_.conservativeResize(k_ + 1, Eigen::NoChange);
    projection_.bottomRows(1) = uncentred_.extra_row;
    inverse_.conservativeResize(Eigen::NoChange, k_ + 1);
    inverse_.rightCols(1) = uncentred_.extra_column;
  }

  const Matrix& projection() const override { return projection_; }

  Separation separate(const samples::Samples& samples, optimize::Monitor& monitor,
                      Scope scope) override {
    samples::Population all{samples, {}};
    all.moments.covariance.setIdentity(samples.rows(), samples.rows());
    all.moments.mean.setZero(samples.rows());
    if (scope == Scope::part) all.moments = samples.moments();
    const nonneg::Space space = make_space();
    nonneg::Solution solution;
    if (options_.method == Method::ica) {
      const ica::Solution found = ica::solve(all, k_, given_start(), options_, monitor);
      solution = {samples::Outputs{found.unmixing, {}}.standardized(all.moments), found.outcome};
    } else {
      solution = nonneg::solve(all, space, given_start(), options_, monitor);
      journal_.summary().choices["refinement"] =
          solution.refinement ? to_name(*solution.refinement) : "ica";
      journal_.summary().figures["signed"] = solution.refinement ? 0 : 1;
    }
    count_held_out(samples.held_out());

    samples::Outputs sources = solution.sources;
    if (!solution.refinement) sources = sources.scaled(conventional_signs(samples, sources));
    Matrix unmixing = sources.matrix * projection_;
    Matrix mixing = inverse_ * linalg::pseudo_inverse(sources.matrix);
    if (solution.refinement == Refinement::cone) {
      const Matrix weights = sources.matrix * space.uncentred.matrix.transpose() +
                             sources.bias * space.uncentred.bias.transpose();
      unmixing = weights * uncentred_.matrix;
      mixing = uncentred_.inverse * linalg::inverse(weights);
    }
    Vector offset = frame_.channels.mean - mixing * sources.bias;
    const Vector size = frame_.channels.mean.cwiseAbs() + frame_.channels.deviation;
    offset = (offset.array().abs() < 1e-12 * size.array()).select(0, offset);

    const std::vector<Index> order = order_by_variance(mixing);
    const auto every = Eigen::indexing::all;
    return {{to_table(mixing(every, order)), to_table(unmixing(order, every)),
             to_table(whitening_.matrix), to_list(offset)},
            samples::affine_map(sources.matrix(order, every), sources.bias(order)),
            solution.outcome,
            options_.method == Method::nonneg && !solution.refinement};
  }

 private:
  nonneg::Space make_space() const {
    const Index kept = whitening_.mean.size();
    const Index rank = frame_.span.rank();
    nonneg::Space space{{Matrix::Identity(kept, projection_.rows()), whitening_.mean}};
    if (!nonneg::is_refined(options_)) return space;
    space.uncentred = {uncentred_.matrix * inverse_, uncentred_.matrix * frame_.channels.mean};
    const Vector widths = reciprocals(weights_);
    const Matrix scaled = projection_ * widths.asDiagonal();
    const Vector& variances = frame_.axes.variances;
    space.noise.pattern = scaled * scaled.transpose();
    if (kept < rank) {
      space.noise.variance = (variances.tail(rank - kept).sum() + frame_.span.unseen_variance) /
                             static_cast<double>(rank - kept + frame_.span.unseen);
      space.noise.largest_variance = uncentred_.first_left_out;
    }
    space.lost_a_dimension =
        kept < k_ || (kept < rank && variances(k_ - 1) < 2 * variances(k_) && uncentred_.gap > 1.5);
    return space;
  }

  /// The start that the options name, for white samples; none leaves it to the method.
  std::optional<Matrix> given_start() const {
    if (options_.initial_mixing)
      return linalg::polar_factor(whitening_.matrix * to_matrix(*options_.initial_mixing))
          .transpose();
    if (options_.init == Init::identity) return Matrix::Identity(k_, k_);
    parallel::Random random(options_.seed, parallel::Random::Purpose::start);
    if (options_.init == Init::random) return linalg::random_orthogonal(k_, k_, random);
    return std::nullopt;
  }

  Vector conventional_signs(const samples::Samples& samples,
                            const samples::Outputs& sources) const {
    const Matrix mixing = inverse_ * linalg::pseudo_inverse(sources.matrix);
    const auto profiles = nonneg::profiles(samples.subset(100'000), sources, nonneg::even_bins);
    Vector signs(k_);
    for (Index i = 0; i < k_; ++i)
      signs(i) = conventional_sign(mixing.col(i), profiles[i].skewness());
    return signs;
  }

  void count_held_out(Index count) const {
    Summary& summary = journal_.summary();
    summary.saturated_samples = std::min(summary.saturated_samples, count);
    summary.outliers = count - summary.saturated_samples;
    if (count > 0)
      journal_.note(fmt::format(
          "{} outliers and {} saturated samples are left out of the fit; they still get sources",
          summary.outliers, summary.saturated_samples));
  }

  const Frame& frame_;
  const Options& options_;
  Journal& journal_;
  Index k_;
  whiten::Whitening whitening_;
  Vector weights_;
  whiten::Uncentred uncentred_;
  Matrix projection_;
  Matrix inverse_;
};

}  // namespace

std::unique_ptr<Separator> linear_separator(const Frame& frame, const Options& options,
                                            Journal& journal) {
  return std::make_unique<LinearSeparator>(frame, options, journal);
}

}  // namespace orthant::pipeline
