#include "pipeline/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <orthant/error.hpp>

#include "linalg/dense.hpp"
#include "samples/averages.hpp"

namespace orthant::pipeline {

Matrix arrange_sources(const Matrix& unmixing, const whiten::Whitening& whitening) {
  const Matrix unit = unmixing.rowwise().normalized();
  const Vector explained = (whitening.inverse * linalg::inverse(unit)).colwise().squaredNorm();
  std::vector<Index> order(unit.rows());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return explained(a) > explained(b); });
  return unit(order, Eigen::indexing::all);
}

Model assemble_model(const Matrix& unmixing, const whiten::Whitening& whitening,
                     const whiten::Span& span, const whiten::Channels& channels) {
  // The offset is the part of the mean that the sources' subspace cannot hold.
  Vector offset = channels.mean - whitening.inverse * whitening.mean;
  if (unmixing.rows() == offset.size()) offset.setZero();
  return {to_table(whitening.inverse * linalg::inverse(unmixing)),
          to_table(unmixing * whitening.matrix),
          to_table(whitening.matrix),
          to_list(offset),
          to_list(channels.mean),
          to_list(channels.deviation),
          span.used};
}

samples::Reduction centred_reduction(kernels::Scaling scaling, const Matrix& matrix,
                                     const Vector& mean, const Vector& deviation) {
  const Vector scale = to_vector(scaling.scale);
  const Vector unscale = scale.unaryExpr([](double s) { return s == 0 ? 0 : 1 / s; });
  const Vector centre = mean - to_vector(scaling.shift);
  const Vector spread =
      (deviation.cwiseProduct(scale).cwiseAbs2() + centre.cwiseProduct(scale).cwiseAbs2())
          .cwiseSqrt();
  return {std::move(scaling), samples::affine_map(matrix * unscale.asDiagonal(), -matrix * centre),
          to_list(spread)};
}

void apply_model(int threads, const Model& model, const samples::Source& source,
                 Precision precision, const samples::Sink& sink) {
  if (source.channels() != model.mixing.rows)
    throw InputError(fmt::format("{}: has {} channels, and the model {}; check --channel-axis",
                                 source.name(), source.channels(), model.mixing.rows));
  kernels::Scaling scaling{model.mean, {}};
  for (Index j = 0; j < source.channels(); ++j)
    scaling.scale.push_back(model.channels_used[j] != 0 ? 1 / model.deviation[j] : 0);
  const Matrix unmixing = to_matrix(model.unmixing);
  const Vector mean = to_vector(model.mean);
  const Index k = unmixing.rows();
  samples::emit(
      threads, source, centred_reduction(scaling, unmixing, mean, to_vector(model.deviation)),
      precision,
      samples::affine_map(Matrix::Identity(k, k), unmixing * (mean - to_vector(model.offset))),
      sink);
}

}  // namespace orthant::pipeline
