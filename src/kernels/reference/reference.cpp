#include "kernels/reference/reference.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <bit>
#include <cmath>
#include <numbers>

namespace orthant::kernels::reference {
namespace {

const double log_two_pi = std::log(2 * std::numbers::pi);

/// Adds to a request's sums, in their order.
class Adder {
 public:
  explicit Adder(std::span<double> sums) : next_(sums.data()) {}

  void operator()(double value) { *next_++ += value; }
  void operator()(const Matrix& values) {
    for (const double value : to_table(values).values) (*this)(value);
  }
  void moments(const Vector& y) {
    (*this)(y * y.transpose());
    (*this)(y);
  }
  void count(const Bins& bins, double magnitude, bool counts) {
    Index bin = 0;
    while (bin + 1 < bins.count() && bins.start(bin + 1) <= magnitude) ++bin;
    for (Index i = 0; i < bins.count(); ++i) (*this)(counts && i == bin ? 1 : 0);
  }

 private:
  double* next_;
};

void add_sample(const MomentSums& request, const Vector& z, Adder add) {
  add.moments(mapped(request.map, z));
}

void add_sample(const NegativeSums& request, const Vector& z, Adder add) {
  const Vector y = mapped(request.map, z);
  const Vector f = y.cwiseMin(0);
  add(f * y.transpose());
  add((y.array() < 0).cast<double>());
  add(f);
  for (const double value : f) add.count(request.bins, -value, value < 0);
  if (request.with_outer_product) add(f * f.transpose());
}

void add_sample(const TanhSums& request, const Vector& z, Adder add) {
  const Vector y = mapped(request.map, z);
  const Vector g = y.array().tanh();
  add(g * y.transpose());
  add(g.cwiseAbs2());
  add(y.array().cosh().log());
}

void add_sample(const HingeSums& request, const Vector& z, Adder add) {
  const Vector y = mapped(request.map, z);
  const Matrix hinges = (-(to_matrix(request.knots).colwise() - y)).cwiseMax(0);
  add(to_matrix(request.slopes).cwiseProduct(hinges).rowwise().sum() * y.transpose());
}

void add_sample(const HistogramSums& request, const Vector& z, Adder add) {
  for (const double value : Vector(mapped(request.map, z))) {
    add.count(request.bins, -value, value < 0);
    add.count(request.bins, value, value >= 0);
  }
}

void add_sample(const CrossSums& request, const Vector& z, Adder add) {
  add(mapped(request.map, z) * z.transpose());
}

/// The least squares of y on the columns whose bits are set in `face`.
Vector amounts_on(const Matrix& columns, unsigned face, const Vector& y) {
  std::vector<Index> used;
  for (Index i = 0; i < columns.cols(); ++i)
    if ((face >> i & 1U) != 0) used.push_back(i);
  const Matrix part = columns(Eigen::indexing::all, used);
  Vector amounts = Vector::Zero(columns.cols());
  if (!used.empty())
    amounts(used) = Vector((part.transpose() * part).llt().solve(part.transpose() * y));
  return amounts;
}

/// Tries every face.
void add_sample(const FaceSums& request, const Vector& z, Adder add) {
  const FaceModel& model = request.model;
  const Index k = model.columns.cols();
  const Vector sample = mapped(request.map, z);
  const Vector y = sample.normalized();
  const auto misfit = [&](unsigned face) {
    return (y - model.columns * amounts_on(model.columns, face, y)).squaredNorm() +
           model.unseen(sample.norm()) / sample.squaredNorm() + model.floor;
  };
  unsigned face = 0;
  for (unsigned other = 1; other < 1U << k; ++other)
    if (amounts_on(model.columns, other, y).minCoeff() >= 0 && misfit(other) < misfit(face))
      face = other;
  while (std::popcount(face) > 1) {
    // A column with a negative amount goes first, and at any price.
    const Vector amounts = amounts_on(model.columns, face, y);
    Vector prices = Vector::Constant(k, std::numeric_limits<double>::infinity());
    for (Index i = 0; i < k; ++i)
      if ((face >> i & 1U) != 0)
        prices(i) = std::copysign(misfit(face ^ 1U << i) - misfit(face), amounts(i));
    Index weakest = 0;
    if (prices.minCoeff(&weakest) >= model.sparsity * misfit(face)) break;
    face ^= 1U << weakest;
  }
  const Vector amounts = amounts_on(model.columns, face, y);
  const double weight =
      model.weight(sample.squaredNorm(),
                   sample.tail(sample.size() - k).squaredNorm() + model.unseen(sample.norm()));
  add(weight / misfit(face) * amounts * amounts.transpose());
  add(weight / misfit(face) * amounts * y.transpose());
  add(weight * (std::log(misfit(face)) + std::popcount(face) * std::log1p(model.sparsity)));
  add(weight);
}

/// A stored sample with gaps, where the noise is white.
struct Gappy {
  Vector present, u;
  Matrix mixing;

  Gappy(const Posterior& posterior, const Vector& z)
      : present(z.tail(z.size() / 2)),
        u(present.cwiseProduct(to_vector(posterior.gains).cwiseProduct(z.head(present.size())) +
                               to_vector(posterior.offsets))),
        mixing(present.asDiagonal() * to_matrix(posterior.mixing)) {}
};

Belief belief_of(const Posterior& posterior, const Vector& z) {
  if (posterior.mixing.rows > 0) {
    const Gappy sample(posterior, z);
    return infer(posterior, sample.mixing.transpose() * sample.u,
                 sample.mixing.transpose() * sample.mixing);
  }
  const Matrix coupling = to_matrix(posterior.coupling);
  const Matrix precision = coupling + Matrix(to_vector(posterior.precisions).asDiagonal());
  return infer(posterior, precision * mapped(posterior.start, z), coupling);
}

/// What `PosteriorSums` calls the rest of the log-likelihood.
double rest_of(const Posterior& posterior, const Vector& z, const Belief& b) {
  if (posterior.mixing.rows > 0) {
    const Gappy sample(posterior, z);
    return b.log_z - (sample.u.squaredNorm() + log_two_pi * sample.present.sum()) / 2;
  }
  const double rest = b.log_z - b.field.dot(Vector(mapped(posterior.start, z))) / 2;
  if (posterior.e_step != EStep::shared_ep) return rest;
  // Shared EP leaves out what all samples have in common.
  const Vector ratios =
      b.cavity_variances.cwiseQuotient(to_matrix(posterior.covariance).diagonal());
  return rest - b.tilted_log_z.sum() -
         (posterior.log_determinant + (ratios.array().log() + log_two_pi).sum()) / 2;
}

void add_sample(const PosteriorSums& request, const Vector& z, Adder add) {
  const Posterior& posterior = request.posterior;
  const bool is_shared = posterior.e_step == EStep::shared_ep;
  const Belief b = belief_of(posterior, z);
  const Vector slope = b.field - b.coupling * b.mean;
  const Vector gamma = to_vector(posterior.precisions).cwiseProduct(b.mean) - slope;
  const Vector& tau = b.cavity_variances;
  add(gamma * z.transpose());
  add.moments(gamma);
  add(is_shared ? Matrix((tau - b.tilted_variances).cwiseQuotient(tau.cwiseAbs2()).asDiagonal())
                : b.covariance);
  add(slope.cwiseProduct(b.mean).cwiseAbs2());
  add(is_shared ? b.tilted_log_z : Vector::Zero(gamma.size()));
  add(rest_of(posterior, z, b));
  add(0);  // unconverged samples
  for (const Vector& scores : b.scores)
    if (scores.size() > 0) add.moments(scores);
  if (!request.has_gap_moments()) return;
  const Gappy sample(posterior, z);
  Vector all(z.size() + gamma.size());
  all << sample.u - sample.mixing * b.mean, b.mean, sample.present;
  add.moments(all);
  add(sample.mixing * b.covariance);
}

Vector outputs(const AffineMap& map, const Vector& z) { return mapped(map, z); }

Vector outputs(const PosteriorMoments& readout, const Vector& z) {
  const Belief b = belief_of(readout.posterior, z);
  const Vector scales = to_vector(readout.scales);
  const Vector variances = readout.posterior.e_step == EStep::shared_ep
                               ? b.tilted_variances
                               : Vector(b.covariance.diagonal());
  Vector both(2 * scales.size());
  both << scales.cwiseProduct(b.mean), scales.cwiseAbs2().cwiseProduct(variances);
  return both.head(readout.outputs());
}

/// Tries every set of columns, so it is for few of them.
Vector outputs(const Amounts& readout, const Vector& z) {
  const Matrix columns = to_matrix(readout.columns);
  const Index k = columns.cols();
  const Vector c = z.head(columns.rows());
  Vector best = Vector::Zero(k);
  double least = readout.sum_to_one ? std::numeric_limits<double>::infinity() : c.squaredNorm();
  for (Index set = 1; set < Index{1} << k; ++set) {
    std::vector<Index> used;
    for (Index i = 0; i < k; ++i)
      if (((set >> i) & 1) != 0) used.push_back(i);
    // Under the constraint, the first column has what the others leave.
    Vector amounts = Vector::Zero(k);
    const Index first = used.front();
    if (readout.sum_to_one) used.erase(used.begin());
    const Vector origin = columns.col(first) * (readout.sum_to_one ? 1 : 0);
    const Matrix edges = columns(Eigen::indexing::all, used).colwise() - origin;
    if (!used.empty()) amounts(used) = Vector(edges.colPivHouseholderQr().solve(c - origin));
    if (readout.sum_to_one) amounts(first) = 1 - amounts.sum();
    const double misfit = (c - columns * amounts).squaredNorm();
    if (amounts.minCoeff() < 0 || misfit >= least) continue;
    best = amounts;
    least = misfit;
  }
  const double residual = least + std::max(z(c.size()) - c.squaredNorm(), 0.0);
  Vector all(k + 3);
  all << best, std::sqrt(residual), residual, z(c.size());
  return all;
}

}  // namespace

Matrix values_of(const Block& block) {
  return with_type(block.precision, [&]<class T>(T) -> Matrix {
    return Matrix::NullaryExpr(block.rows, block.samples, [&](Index j, Index t) -> double {
      return *block.panel<T>().at(j, t);
    });
  });
}

Matrix values_of(const Rows& rows) {
  return Matrix::NullaryExpr(rows.channels, rows.samples,
                             [&](Index j, Index t) { return rows.at(t, j); });
}

Matrix scaled(const Rows& raw, const Scaling& scaling) {
  return to_vector(scaling.scale).asDiagonal() *
         (values_of(raw).colwise() - to_vector(scaling.shift));
}

Matrix mapped(const AffineMap& map, const Matrix& z) {
  return (map.matrix * z).colwise() + map.bias;
}

std::vector<Index> marked(const Rule& rule, const Block& block) {
  const Matrix y = mapped(rule.map, values_of(block));
  std::vector<Index> slots;
  for (Index t = 0; t < y.cols(); ++t) {
    const bool is_above =
        !rule.ceilings.empty() && (y.col(t) - to_vector(rule.ceilings)).maxCoeff() > 0;
    if (rule.test == Rule::Test::any_negative
            ? y.col(t).minCoeff() < 0 || is_above
            : (y.col(t).norm() > 1) == (rule.test == Rule::Test::longer_than_one))
      slots.push_back(t);
  }
  return slots;
}

Emitter emitter(const Readout& readout) {
  return [readout](const Block& block, void* rows) {
    const Matrix z = values_of(block);
    for (Index t = 0; t < z.cols(); ++t) {
      const Vector y = std::visit([&](const auto& r) { return outputs(r, z.col(t)); }, readout);
      with_type(block.precision,
                [&]<class T>(T) { std::ranges::copy(y, static_cast<T*>(rows) + t * y.size()); });
    }
  };
}

Kernel kernel(const Request& request) {
  return [request](const Block& block, std::span<double> sums) {
    const Matrix z = values_of(block);
    for (Index t = 0; t < z.cols(); ++t)
      std::visit([&](const auto& r) { add_sample(r, z.col(t), Adder(sums)); }, request);
  };
}

}  // namespace orthant::kernels::reference
