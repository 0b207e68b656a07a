#include "methods/nonneg/known.hpp"

#include <fmt/format.h>

#include "linalg/dense.hpp"
#include "mixture/dark_level.hpp"

namespace orthant::nonneg {
namespace {

/// That of least norm, where the columns depend on each other.
Matrix least_squares_inverse(const Matrix& columns) {
  // Relative to the largest: below it, the rounding of stored values would decide an amount.
  constexpr double least_singular_value = 1e-7;
  const Vector units = columns.colwise().norm().cwiseInverse();
  const linalg::Svd parts = linalg::svd(columns * units.asDiagonal());
  const Vector inverses = (parts.values.array() > least_singular_value * parts.values(0))
                              .select(parts.values.cwiseInverse(), 0);
  return units.asDiagonal() * parts.right * inverses.asDiagonal() * parts.left.transpose();
}

class KnownSeparator : public methods::Separator {
 public:
  KnownSeparator(const prepare::Frame& frame, const Options& options)
      : frame_(frame),
        columns_(known_columns(frame, options)),
        dark_level_(options.offset ? Vector::Zero(columns_.rows())
                                   : mixture::find_darkness(frame, columns_).level) {
    const Vector weights = prepare::used_weights(frame.span, frame.channels);
    unmixing_ = least_squares_inverse(weights.asDiagonal() * columns_) * weights.asDiagonal();
    means_ = unmixing_ * (frame.channels.mean - dark_level_);
    // Wide data's span lacks the noise, and a column may be absent from data that has none.
    const Vector least = (unmixing_ * frame.channels.deviation.asDiagonal()).rowwise().norm() *
                         std::sqrt(frame.span.unseen_variance / frame.axes.variances.sum() +
                                   std::numeric_limits<float>::epsilon());
    deviations_ = (unmixing_ * frame.span.dewhitening).rowwise().norm().cwiseMax(least);
    projection_ = reciprocals(deviations_).asDiagonal() * unmixing_;
  }

  const Matrix& projection() const override { return projection_; }

  std::optional<methods::Separation> separate(const methods::Search& search,
                                              optimize::Monitor& monitor) const override {
    monitor.summary().choices["refinement"] = "known";
    monitor.summary().figures["signed"] = 0;
    const Vector& weights = frame_.channels.weights;
    Model model{.mixing = to_table(columns_),
                .unmixing = to_table(unmixing_),
                .whitening = {0, columns_.rows()},
                .offset = std::vector<double>(weights.size()),
                .channel_weights = to_list(weights)};
    adopt_dark_level(dark_level_, weights, model, monitor);
    return methods::Separation{std::move(model),
                               AffineMap{deviations_.asDiagonal(), means_},
                               {Termination::converged},
                               search.samples,
                               deviations_};
  }

 private:
  const prepare::Frame& frame_;
  Matrix columns_;
  Vector dark_level_;
  Matrix unmixing_;
  Vector means_;
  Vector deviations_;
  Matrix projection_;
};

}  // namespace

std::unique_ptr<methods::Separator> known_separator(const prepare::Frame& frame,
                                                    const Options& options) {
  return std::make_unique<KnownSeparator>(frame, options);
}

Matrix known_columns(const prepare::Frame& frame, const Options& options) {
  if (!options.fixed_columns) return Matrix(frame.channels.mean.size(), 0);
  Matrix columns = to_matrix(*options.fixed_columns);
  if (columns(indices_of(frame.span.used), Eigen::indexing::all)
          .cwiseAbs()
          .colwise()
          .maxCoeff()
          .minCoeff() == 0)
    throw InputError("`fixed_columns`: a column is zero on every used channel; remove it");
  return columns;
}

void measure_in(const Matrix& known, const Vector& weights, methods::Separation& separation) {
  Matrix mixing = to_matrix(separation.model.mixing);
  Vector factors = Vector::Ones(mixing.cols());
  for (Index i = 0; i < known.cols(); ++i)
    factors(i) =
        weights.cwiseProduct(mixing.col(i)).norm() / weights.cwiseProduct(known.col(i)).norm();
  mixing.leftCols(known.cols()) = known;
  separation.model.mixing = to_table(mixing);
  separation.model.unmixing = to_table(factors.asDiagonal() * to_matrix(separation.model.unmixing));
  separation.readout = std::get<AffineMap>(separation.readout).scaled(factors);
  separation.deviations = factors;
}

void adopt_dark_level(const Vector& level, const Vector& weights, Model& model,
                      optimize::Monitor& monitor) {
  double sum = 0;
  for (Index j = 0; j < level.size(); ++j)
    if (weights(j) != 0) sum += model.offset[j] = level(j);
  if (sum == 0) return;
  const double mean = sum / static_cast<double>((weights.array() != 0).count());
  monitor.summary().figures["dark_level"] = mean;
  monitor.note(fmt::format(
      "the channels have a dark level of about {:.4g}, which /offset holds; `offset` gives another",
      mean));
}

}  // namespace orthant::nonneg
