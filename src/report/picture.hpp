#pragma once

#include <Eigen/Core>
#include <orthant/table.hpp>
#include <string>

namespace orthant::report {

/// A data: URL of a PNG picture, from black at `low` to white at `high`, or for signed values from
/// blue through white to red. NaN is pale yellow.
/// @param values Row by row.
std::string picture_url(const Eigen::Ref<const Eigen::VectorXf>& values, Index width, double low,
                        double high, bool is_signed);

}  // namespace orthant::report
