#include "mixture/face_search.hpp"

#include "linalg/dense.hpp"
#include "mixture/constants.hpp"

namespace orthant::mixture {

FaceSearch::FaceSearch(const Matrix& basis, kernels::FaceModel model, Index held,
                       std::optional<Index> samples)
    : basis_(&basis),
      held_(held),
      samples_(samples),
      model_(std::move(model)),
      channel_columns_(basis * model_.columns) {}

Vector FaceSearch::slack(const Matrix& mean_gram) const {
  if (!samples_) return Vector::Zero(mean_gram.rows());
  // The sums are weighted by the inverse of a sample's whole misfit, which the channels share.
  const Vector errors =
      (linalg::inverse(mean_gram).diagonal() / static_cast<double>(*samples_)).cwiseSqrt();
  return errors.cwiseMin(most_column_error) / std::sqrt(basis_->rows());
}

void FaceSearch::step(samples::Averages sums, Progress& progress) {
  const Index k = model_.columns.cols();
  Matrix gram = sums.matrix(k, k);
  Matrix overlaps = sums.matrix(k, basis_->cols()).transpose();
  const double cost = sums.scalar();
  const double weight = sums.scalar();
  progress.objective = cost / weight;
  if (progress.steps == 0) progress.earlier = model_.columns;

  // A column that no sample uses stays where it is.
  const double inertia = 1e-9 * gram.trace() + std::numeric_limits<double>::min();
  gram.diagonal().array() += inertia;
  overlaps += inertia * model_.columns;
  const Index free = k - held_;
  const Matrix own_gram = gram.bottomRightCorner(free, free);
  const Vector lift = slack(own_gram / weight);
  const Matrix left =
      overlaps.rightCols(free) - model_.columns.leftCols(held_) * gram.topRightCorner(held_, free);
  const Matrix lifted = (*basis_ * left).rowwise() + (own_gram * lift).transpose();
  const Matrix next = kernels::non_negative_amounts(own_gram, lifted).rowwise() - lift.transpose();
  progress.turn = 0;
  for (Index i = held_; i < k; ++i) {
    Vector column = next.col(i - held_);
    // One that points away from all data starts again from its mirror image.
    if (column.maxCoeff() <= 0) column = channel_columns_.col(i).cwiseAbs();
    const Vector seen = basis_->transpose() * column;
    progress.turn = std::max(progress.turn, (seen.normalized() - model_.columns.col(i)).norm());
    model_.columns.col(i) = seen.normalized();
    channel_columns_.col(i) = column.cwiseMax(0) / seen.norm();
  }
  // A few samples may go back and forth between two faces for ever, so the net turn counts too.
  constexpr int stretch = 10;
  if (++progress.steps < stretch) return;
  progress.steps = 0;
  progress.turn = std::min(
      progress.turn, (model_.columns - progress.earlier).colwise().norm().maxCoeff() / stretch);
}

void FaceSearch::settle(const RowMajorMatrix& points, const Vector& copies) {
  // Nearly all trials take under 150. A step costs k^3, so from 15 sources on there are fewer.
  const Index k = model_.columns.cols();
  const Index most_steps = std::clamp<Index>(1'000'000 / (k * k * k), 20, 300);
  Progress progress;
  for (Index count = 0; count < most_steps; ++count) {
    std::vector<double> sums(model_.sum_count());
    kernels::FaceAdder adder(model_);
    for (Index n = 0; n < points.rows(); ++n)
      adder.add(points.row(n).data(), copies(n), sums.data());
    step({std::move(sums), 1}, progress);
    if (progress.turn <= default_tolerance) return;
  }
}

optimize::Outcome FaceSearch::settle(const samples::Samples& samples, const AffineMap& map,
                                     double tolerance, optimize::Monitor& monitor) {
  monitor.begin_stage("mixture, " + samples.description());
  Progress progress;
  const auto unmixing = [&] { return Matrix(linalg::pseudo_inverse(model_.columns) * map.matrix); };
  return monitor.run(
      {[&](Archive& archive) { archive(model_.columns, channel_columns_, progress); }, unmixing,
       [&]() -> std::optional<optimize::Outcome> {
         step(samples.average(kernels::FaceSums{map, model_}), progress);
         monitor.record({progress.objective, progress.turn, tolerance, unmixing});
         if (progress.turn <= tolerance)
           return optimize::Outcome{Termination::converged, progress.objective};
         if (monitor.start_iteration()) return std::nullopt;
         return optimize::Outcome{Termination::iteration_limit, progress.objective};
       }});
}

}  // namespace orthant::mixture
