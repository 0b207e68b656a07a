#include "methods/white_space.hpp"

#include <fmt/format.h>

#include "linalg/dense.hpp"
#include "samples/profile.hpp"

namespace orthant::methods {

WhiteSpace::WhiteSpace(const prepare::Frame& frame)
    : frame_(frame),
      whitening_(prepare::whiten(frame.span, frame.axes, frame.channels,
                                 std::min(frame.sources, frame.span.rank()))),
      projection_(whitening_.matrix),
      inverse_(whitening_.inverse) {}

void WhiteSpace::add_coordinates(const Matrix& rows, const Matrix& columns) {
  projection_.conservativeResize(projection_.rows() + rows.rows(), Eigen::NoChange);
  projection_.bottomRows(rows.rows()) = rows;
  inverse_.conservativeResize(Eigen::NoChange, projection_.rows());
  inverse_.rightCols(rows.rows()) = columns;
}

void WhiteSpace::add_coordinates_for(const Matrix& rows) {
  // Of a function's own deviation: float32 would lose less.
  constexpr double negligible = 1e-7;
  const prepare::Span& span = frame_.span;
  const Index room = span.rank() - projection_.rows();
  if (room == 0) return;
  // All in terms of the span's white coordinates.
  const Matrix stored = projection_ * span.dewhitening;
  Matrix wanted = rows * span.dewhitening;
  wanted = reciprocals(wanted.rowwise().norm()).asDiagonal() * wanted;
  const linalg::Svd lacking = linalg::svd(wanted - wanted * stored.transpose() * stored);
  const Index count = std::min(room, (lacking.values.array() > negligible).count());
  if (count == 0) return;
  Matrix added = lacking.right.leftCols(count).transpose();
  added = linalg::polar_factor(added - added * stored.transpose() * stored);
  add_coordinates(added * span.whitening, span.dewhitening * added.transpose());
}

void WhiteSpace::refuse_count() const {
  throw InputError(
      fmt::format("{}: `sources` {} is above the data's rank; give `sources` {} or less",
                  frame_.name, frame_.sources, frame_.span.rank()));
}

samples::Population WhiteSpace::population(const Search& search) {
  const Index rows = search.samples.rows();
  return {search.samples, search.is_on_part
                              ? search.samples.moments()
                              : Moments{Matrix::Identity(rows, rows), Vector::Zero(rows)}};
}

std::optional<Matrix> WhiteSpace::start(const Search& search, const Options& options) const {
  const Index k = frame_.sources;
  if (search.start)
    return linalg::polar_factor(whitening_.matrix * to_matrix(*search.start)).transpose();
  if (options.init == Init::identity) return Matrix::Identity(k, k);
  Random random(options.seed, Random::Purpose::start);
  if (options.init == Init::random) return linalg::random_orthogonal(k, k, random);
  return std::nullopt;
}

AffineMap WhiteSpace::with_conventional_signs(const AffineMap& sources,
                                              const samples::Samples& samples) const {
  const Matrix mixing = inverse_ * linalg::pseudo_inverse(sources.matrix);
  const auto profiles = samples::profiles(samples.subset(100'000), sources, samples::even_bins);
  Vector signs(sources.outputs());
  for (Index i = 0; i < signs.size(); ++i)
    signs(i) = conventional_sign(mixing.col(i), profiles[i].skewness());
  return sources.scaled(signs);
}

WhiteSpace::Sources WhiteSpace::in_data_units(const AffineMap& sources) const {
  return {sources, inverse_ * linalg::pseudo_inverse(sources.matrix), sources.matrix * projection_};
}

Separation WhiteSpace::assemble(const Sources& sources, const optimize::Outcome& outcome,
                                const samples::Samples& fitted, Index held) const {
  const auto& [map, mixing, unmixing] = sources;
  Vector offset = frame_.channels.mean - mixing * map.bias;
  const Vector size = frame_.channels.mean.cwiseAbs() + frame_.channels.deviation;
  offset = (offset.array().abs() < 1e-12 * size.array()).select(0, offset);

  const std::vector<Index> order = order_by_variance(mixing, held);
  const auto every = Eigen::indexing::all;
  return {{to_table(mixing(every, order)), to_table(unmixing(order, every)),
           to_table(whitening_.matrix), to_list(offset)},
          AffineMap{map.matrix(order, every), map.bias(order)},
          outcome,
          fitted};
}

}  // namespace orthant::methods
