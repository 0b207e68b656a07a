// The methods whose sources are a linear function of white samples.

#include "linalg/dense.hpp"
#include "nonneg/nonneg.hpp"
#include "pipeline/separator.hpp"

namespace orthant::pipeline {
namespace {

class LinearSeparator : public Separator {
 public:
  LinearSeparator(const Frame& frame, const Options& options, Journal& journal)
      : frame_(frame),
        options_(options),
        journal_(journal),
        whitening_(whiten::whiten(frame.span, frame.axes, frame.channels, frame.sources)) {}

  const Matrix& projection() const override { return whitening_.matrix; }

  Separation separate(const samples::Samples& samples, optimize::Monitor& monitor) override {
    const nonneg::Solution solution =
        nonneg::solve(samples, whitening_.mean, given_start(), options_, monitor);
    Matrix unmixing = solution.unmixing.rowwise().normalized();
    Matrix mixing = whitening_.inverse * linalg::inverse(unmixing);
    const std::vector<Index> order = order_by_variance(mixing);
    unmixing = unmixing(order, Eigen::indexing::all).eval();
    mixing = mixing(Eigen::indexing::all, order).eval();
    // The offset is the part of the mean that the sources' subspace cannot hold.
    Vector offset = frame_.channels.mean - whitening_.inverse * whitening_.mean;
    if (unmixing.rows() == offset.size()) offset.setZero();
    return {{to_table(mixing), to_table(unmixing * whitening_.matrix), to_table(whitening_.matrix),
             to_list(offset)},
            samples::affine_map(unmixing, unmixing * whitening_.mean),
            solution.outcome};
  }

 private:
  /// The start that the options name, for white samples; none leaves it to the method.
  std::optional<Matrix> given_start() const {
    const Index k = frame_.sources;
    if (options_.initial_mixing)
      return linalg::polar_factor(whitening_.matrix * to_matrix(*options_.initial_mixing))
          .transpose();
    if (options_.init == Init::identity) return Matrix::Identity(k, k);
    parallel::Random random(options_.seed, parallel::Random::Purpose::start);
    if (options_.init == Init::random) return linalg::random_orthogonal(k, k, random);
    return std::nullopt;
  }

  const Frame& frame_;
  const Options& options_;
  Journal& journal_;
  whiten::Whitening whitening_;
};

}  // namespace

std::unique_ptr<Separator> linear_separator(const Frame& frame, const Options& options,
                                            Journal& journal) {
  return std::make_unique<LinearSeparator>(frame, options, journal);
}

}  // namespace orthant::pipeline
