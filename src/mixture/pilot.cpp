#include "mixture/pilot.hpp"

#include "base/statistics.hpp"
#include "linalg/dense.hpp"
#include "mixture/constants.hpp"

namespace orthant::mixture {

Pilot draw_pilot(const samples::Population& all, const AffineMap& coordinates) {
  const Matrix even = all.samples.subset(4 * trial_points).gather();
  if (even.rows() == all.samples.count())
    return {coordinates.of_rows(even), Vector::Ones(even.rows())};

  const Matrix whitening = linalg::symmetric_power(all.moments.covariance, -0.5);
  const AffineMap white{whitening, -whitening * all.moments.mean};
  const Vector distances = white.of_rows(even).rowwise().norm();
  // The draw's furthest few, at most the pure share, give way to all that they stand for.
  const double stride = static_cast<double>(all.samples.count()) / static_cast<double>(even.rows());
  const double beyond = std::max(1.0, std::min(static_cast<double>(trial_points) / stride,
                                               pure_share * static_cast<double>(even.rows())));
  const double reach =
      order_statistic(to_list(distances), even.rows() - 1 - static_cast<Index>(beyond));
  const Matrix far =
      all.samples.gather({Vector::Ones(even.cols()), even.cols()}, 2 * trial_points,
                         kernels::Rule{white.scaled(Vector::Constant(even.cols(), 1 / reach)),
                                       kernels::Rule::Test::longer_than_one});
  std::vector<Index> near;
  for (Index n = 0; n < even.rows(); ++n)
    if (distances(n) <= reach) near.push_back(n);

  Matrix both(std::ssize(near) + far.rows(), even.cols());
  both.topRows(std::ssize(near)) = even(near, Eigen::indexing::all);
  Vector copies = Vector::Ones(both.rows());
  if (far.rows() > 0) {
    both.bottomRows(far.rows()) = far;
    copies.tail(far.rows()) *= beyond / static_cast<double>(far.rows());
  }
  return {coordinates.of_rows(both), copies};
}

}  // namespace orthant::mixture
