#pragma once

#include "methods/noisy/e_step.hpp"

namespace orthant::noisy {

/// The inverse Fisher information of the mixing matrix, for white noise.
///
/// A sample's score is r m'. Treating r and m as jointly Gaussian, the information couples only
/// entries (i, j) and (j, i) in the bases of their canonical correlations, and so inverts in closed
/// form. Each column's scale, for which that treatment is poor, gets a measured correction.
class MixingFisher {
 public:
  MixingFisher() = default;
  /// @param residuals <r r'>, or what it should be at the optimum.
  MixingFisher(const Matrix& mixing, const Expectations& expected, const Matrix& residuals);

  Matrix solve(const Matrix& gradient) const;

  friend void serialize(auto& archive, MixingFisher& f) {
    archive(f.mixing_, f.left_root_, f.right_root_, f.left_, f.right_, f.pairing_,
            f.scale_correction_);
  }

 private:
  Matrix mixing_;
  Matrix left_root_;
  Matrix right_root_;
  Matrix left_;
  Matrix right_;
  Matrix pairing_;
  Vector scale_correction_;
};

}  // namespace orthant::noisy
