#include "kernels/faces.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace orthant::kernels {
namespace {

/// On the diagonal of A'A, relative: lets coinciding columns share an amount, and moves no others.
constexpr double ridge = 1e-11;

}  // namespace

FaceFit::FaceFit(const Matrix& gram)
    : k_(gram.rows()), table_((k_ + 1) * (k_ + 1)), pivot_row_(k_ + 1), uses_(k_) {
  Eigen::Map<RowMajorMatrix> table(table_.data(), k_ + 1, k_ + 1);
  table.topLeftCorner(k_, k_) = gram;
  table.diagonal() *= 1 + ridge;
  for (Index i = 0; i < k_; ++i) toggle(i);
  swept_on_all_ = table_;
}

void FaceFit::start(const double* overlaps, double squared_length) {
  const Index width = k_ + 1;
  if (size_ < k_) table_ = swept_on_all_;
  std::fill(uses_.begin(), uses_.end(), 1);
  size_ = k_;
  for (Index i = 0; i < k_; ++i) {
    const double amount = -std::inner_product(overlaps, overlaps + k_, &table_[i * width], 0.0);
    table_[i * width + k_] = table_[k_ * width + i] = amount;
    squared_length -= amount * overlaps[i];
  }
  table_[k_ * width + k_] = squared_length;
}

void FaceFit::toggle(Index column) {
  const Index width = k_ + 1;
  double* const __restrict table = table_.data();
  double* const __restrict pivot_row = pivot_row_.data();
  const double inverse = 1 / at(column, column);
  std::copy_n(table + column * width, width, pivot_row);
  for (Index i = 0; i < width; ++i) {
    const double factor = pivot_row[i] * inverse;
    for (Index j = 0; j < width; ++j) table[i * width + j] -= factor * pivot_row[j];
  }
  for (Index i = 0; i < width; ++i)
    table[i * width + column] = table[column * width + i] = pivot_row[i] * std::abs(inverse);
  table[column * width + column] = -inverse;
  uses_[column] ^= 1;
  size_ += uses(column) ? 1 : -1;
}

double FaceFit::significance(Index column) const {
  return at(k_, column) / std::sqrt(variance(column));
}

Index FaceFit::weakest() const {
  Index found = -1;
  double least = 0;
  for (Index i = 0; i < k_; ++i) {
    if (!uses(i)) continue;
    const double signed_square = at(k_, i) * std::abs(at(k_, i)) / variance(i);
    if (found >= 0 && signed_square >= least) continue;
    found = i;
    least = signed_square;
  }
  return found;
}

void FaceFit::make_non_negative() {
  // A column is misplaced if it is used with a negative amount, or is unused and would help.
  const auto is_misplaced = [&](Index i) { return uses(i) ? at(k_, i) < 0 : at(k_, i) > 0; };
  while (size_ > 0) {
    const Index column = weakest();
    if (!is_misplaced(column)) break;
    toggle(column);
  }
  // That is seldom wrong. Toggling the first misplaced column mends it, and cannot cycle (Murty
  // 1974) but by rounding.
  for (Index step = 0; step < k_ * k_; ++step) {
    Index column = 0;
    while (column < k_ && !is_misplaced(column)) ++column;
    if (column == k_) return;
    toggle(column);
  }
}

void FaceFit::drop_weak(double share, double floor) {
  while (size_ > 1) {
    const Index column = weakest();
    const double amount = at(k_, column);
    if (amount > 0 && amount * amount >= share * (residual() + floor) * variance(column)) return;
    toggle(column);
  }
}

Matrix non_negative_amounts(const Matrix& gram, const Matrix& overlaps) {
  FaceFit fit(gram);
  RowMajorMatrix amounts = overlaps;
  for (auto row : amounts.rowwise()) {
    fit.start(row.data(), 0);
    fit.make_non_negative();
    for (Index i = 0; i < row.size(); ++i) row(i) = std::max(fit.amount(i), 0.0);
  }
  return amounts;
}

FaceAdder::FaceAdder(const FaceModel& model)
    : model_(model),
      cost_of_column_(std::log1p(model.sparsity)),
      fit_(model.columns.transpose() * model.columns),
      direction_(model.columns.rows()),
      overlaps_(model.columns.cols()) {}

void FaceAdder::add(const double* sample, double copies, double* sums) {
  const Index m = model_.columns.rows();
  const Index k = model_.columns.cols();
  const double beyond_signal = std::inner_product(sample + k, sample + m, sample + k, 0.0);
  const double squared_length = std::inner_product(sample, sample + k, sample, beyond_signal);
  if (squared_length == 0) return;
  const double shrink = 1 / std::sqrt(squared_length);
  const double unseen = model_.unseen(squared_length * shrink);
  const double weight = copies * model_.weight(squared_length, beyond_signal + unseen);
  for (Index j = 0; j < m; ++j) direction_[j] = sample[j] * shrink;
  for (Index i = 0; i < k; ++i)
    overlaps_[i] =
        std::inner_product(direction_.begin(), direction_.end(), &model_.columns(0, i), 0.0);

  fit_.start(overlaps_.data(), 1 + unseen * shrink * shrink);
  fit_.make_non_negative();
  fit_.drop_weak(model_.sparsity, model_.floor);

  const double misfit = fit_.residual() + model_.floor;
  for (Index i = 0; i < k; ++i) {
    if (!fit_.uses(i)) continue;
    const double factor = weight / misfit * fit_.amount(i);
    for (Index j = 0; j < k; ++j) sums[i * k + j] += factor * fit_.amount(j);
    for (Index j = 0; j < m; ++j) sums[k * k + i * m + j] += factor * direction_[j];
  }
  sums += k * (k + m);
  sums[0] += weight * (std::log(misfit) + cost_of_column_ * static_cast<double>(fit_.size()));
  sums[1] += weight;
}

}  // namespace orthant::kernels
