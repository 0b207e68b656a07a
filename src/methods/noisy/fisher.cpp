#include "methods/noisy/fisher.hpp"

#include "linalg/dense.hpp"

namespace orthant::noisy {

MixingFisher::MixingFisher(const Matrix& mixing, const Expectations& expected,
                           const Matrix& residuals)
    : mixing_(mixing),
      left_root_(linalg::symmetric_power(residuals, -0.5)),
      right_root_(linalg::symmetric_power(expected.means, -0.5)) {
  const Matrix scaled = left_root_ * expected.residual_by_mean;
  linalg::Svd canonical = linalg::svd(scaled * right_root_);
  left_ = std::move(canonical.left);
  right_ = std::move(canonical.right);
  pairing_ = (canonical.values * canonical.values.transpose()).cwiseMin(0.95);

  const Eigen::ArrayXd gg = (residuals * mixing).cwiseProduct(mixing).colwise().sum().transpose();
  const Eigen::ArrayXd gm =
      expected.residual_by_mean.cwiseProduct(mixing).colwise().sum().transpose();
  const Eigen::ArrayXd measured = (expected.squared_slopes.array() - gm.square()).max(0.05);
  scale_correction_ =
      (1 / measured - 1 / (gg * expected.means.diagonal().array() + gm.square())).max(0);
}

Matrix MixingFisher::solve(const Matrix& gradient) const {
  const Matrix half = left_root_ * gradient;
  Matrix step = half * right_root_;
  const Matrix turned = left_.transpose() * step;
  const Matrix paired = turned * right_;
  const Matrix solved = (paired - pairing_.cwiseProduct(paired.transpose())).array() /
                        (1 - pairing_.array().square());
  const Matrix change = left_ * (solved - paired);
  step += change * right_.transpose();
  const Vector scale_gradient = mixing_.cwiseProduct(gradient).colwise().sum();
  const Matrix back = left_root_ * step;
  return back * right_root_ + mixing_ * scale_correction_.cwiseProduct(scale_gradient).asDiagonal();
}

}  // namespace orthant::noisy
