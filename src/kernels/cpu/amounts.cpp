// Constrained least squares with a sample in each vector lane.
//
// Each lane holds the normal equations, swept on the columns that its sample uses (Goodnight 1979).
// A step of Lawson and Hanson's method lets one column join or leave, which is an update of rank
// one whichever column it is. So all lanes take the same steps, each on its own column.

#include "kernels/cpu/amounts.hpp"

#include <memory>

#include "kernels/cpu/products.hpp"
#include "kernels/layout.hpp"

#ifndef ORTHANT_KERNELS_AMOUNTS_ONCE
#define ORTHANT_KERNELS_AMOUNTS_ONCE
namespace orthant::kernels {

/// What all samples start from. Columns have unit length here.
struct AmountsStart {
  Matrix columns;  ///< rows x k
  Vector lengths;  ///< Those that they had.
  /// k x k. On the diagonal, a used column has minus its amount's variance, and another its squared
  /// distance from the used ones.
  Matrix swept;
  Vector uses;
  /// From a stored sample to the used columns' amounts, and the others' slopes.
  AffineMap solution;

  explicit AmountsStart(const Amounts& amounts);
};

}  // namespace orthant::kernels
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/amounts.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

/// @tparam Known The number of columns, if loops are to be unrolled for it; else 0.
template <Index Known>
class ActiveSets {
 public:
  using Real = Pack<double>;

  ActiveSets(const AmountsStart& start, Buffer& scratch)
      : start_(start),
        k_(start.swept.rows()),
        table_(scratch.reserve_for<Real>(triangle(k() + 1) + 4 * (k() + 1))),
        uses_(table_ + triangle(k() + 1)),
        amounts_(uses_ + k()),
        is_chosen_(amounts_ + k()),
        pivots_(is_chosen_ + k()) {}

  /// @param solution k rows.
  HWY_INLINE void solve(const double* solution, Real squared_length) {
    const Real length = sqrt(squared_length);
    for (Index i = 0; i < k(); ++i) {
      for (Index j = 0; j <= i; ++j) at(i, j) = start_.swept(j, i);
      at(k(), i) = load(solution + i * tile_samples);
      uses_[i] = start_.uses(i);
      amounts_[i] = length * start_.uses(i);
    }
    // The method needs about k steps, and only rounding could make it cycle.
    const Index most_steps = 10 * k();
    for (Index step = 0; step < most_steps && advance(squared_length); ++step) toggle();
  }

  /// @param stored The rows of c, and then |y|^2.
  HWY_INLINE void write(const double* stored, double* outputs) const {
    const Index rows = start_.columns.rows();
    const Real squared_length = load(stored + rows * tile_samples);
    Real outside = squared_length;
    Real inside = 0;
    for (Index j = 0; j < rows; ++j) {
      Real misfit = load(stored + j * tile_samples);
      outside = outside - misfit * misfit;
      for (Index i = 0; i < k(); ++i) misfit = misfit - amounts_[i] * start_.columns(j, i);
      inside = fma(misfit, misfit, inside);
    }
    for (Index i = 0; i < k(); ++i)
      store<double>(amounts_[i] * (1 / start_.lengths(i)), outputs + i * tile_samples);
    const Real residual = max(outside, 0) + inside;
    store<double>(sqrt(residual), outputs + k() * tile_samples);
    store<double>(residual, outputs + (k() + 1) * tile_samples);
    store<double>(squared_length, outputs + (k() + 2) * tile_samples);
  }

 private:
  /// Squared, a column's distance from the used ones at which rounding would decide its amount; and
  /// the share of a sample that it must explain, below which rounding alone may seem to.
  static constexpr double least_distance = 1e-13;
  static constexpr double least_gain = 1e-24;

  static constexpr Index triangle(Index side) { return side * (side + 1) / 2; }
  Index k() const { return Known > 0 ? Known : k_; }
  /// The lower triangle; row k is the sample's.
  Real& at(Index row, Index column) const { return table_[triangle(row) + column]; }

  /// Moves the amounts towards the solution, until one is zero, and chooses that column. If they
  /// get there, it chooses the unused column that would gain most. False if no lane has either.
  HWY_INLINE bool advance(Real squared_length) {
    Real reach = 1;
    Real gain = least_gain * squared_length;
    Real leaving = -1;
    Real joining = -1;
    for (Index i = 0; i < k(); ++i) {
      const Real target = at(k(), i) * uses_[i];
      const Real slope = select(at(i, i) > least_distance, max(at(k(), i) - target, 0), 0);
      const auto blocks = target < 0;
      const Real ratio = select(blocks, amounts_[i], slope * slope) /
                         select(blocks, amounts_[i] - target, max(at(i, i), least_distance));
      const Real own_reach = select(blocks, ratio, 1);
      const Real own_gain = select(blocks, Real(0), ratio);
      leaving = select(own_reach < reach, Real(static_cast<double>(i)), leaving);
      joining = select(own_gain > gain, Real(static_cast<double>(i)), joining);
      reach = min(reach, own_reach);
      gain = max(gain, own_gain);
    }
    const Real chosen = select(leaving < 0, joining, leaving);
    for (Index i = 0; i < k(); ++i) {
      is_chosen_[i] = select(abs(chosen - static_cast<double>(i)) < 0.5, Real(1), 0);
      amounts_[i] = max(fma(at(k(), i) * uses_[i], reach, amounts_[i] * (1 - reach)), 0);
    }
    return !hn::AllTrue(Tag<double>(), chosen < 0);
  }

  /// With p the chosen column of the table and d its pivot, the table loses p p' / d, that column
  /// becomes p / |d|, and the pivot -1 / d. Taking d's sign off p's own entry does the first two.
  HWY_INLINE void toggle() {
    Real pivot = 0;
    Real sign = 0;
    for (Index i = 0; i <= k(); ++i) {
      Real entry = 0;
      for (Index j = 0; j < i; ++j) entry = fma(at(i, j), is_chosen_[j], entry);
      Real other = 0;
      for (Index j = i; j < k(); ++j) other = fma(at(j, i), is_chosen_[j], other);
      pivots_[i] = entry + other;
    }
    for (Index i = 0; i < k(); ++i) {
      const Real change = is_chosen_[i] * (1 - 2 * uses_[i]);
      pivot = fma(at(i, i), is_chosen_[i], pivot);
      sign += change;
      uses_[i] += change;
      amounts_[i] = amounts_[i] * uses_[i];
      pivots_[i] = pivots_[i] - change;
    }
    const Real step = select(abs(sign) > 0, -1 / pivot, 0);
    for (Index i = 0; i <= k(); ++i) {
      const Real factor = pivots_[i] * step;
      for (Index j = 0; j < i; ++j) at(i, j) = fma(factor, pivots_[j], at(i, j));
      if (i < k()) at(i, i) = select(is_chosen_[i] > 0, step, fma(factor, pivots_[i], at(i, i)));
    }
  }

  const AmountsStart& start_;
  Index k_;
  Real* HWY_RESTRICT table_;
  Real* HWY_RESTRICT uses_;
  Real* HWY_RESTRICT amounts_;
  Real* HWY_RESTRICT is_chosen_;
  Real* HWY_RESTRICT pivots_;
};

template <Index Known>
void solve_lanes(const AmountsStart& start, const double* stored, double* outputs,
                 Buffer& scratch) {
  ActiveSets<Known> sets(start, scratch);
  for (Index t = 0; t < tile_samples; t += lanes<double>) {
    sets.solve(outputs + t, load(stored + start.columns.rows() * tile_samples + t));
    sets.write(stored + t, outputs + t);
  }
}

/// @param outputs Holds the start's solution at first.
void solve_tile(const AmountsStart& start, const double* stored, double* outputs, Buffer& scratch) {
  constexpr std::array solvers{solve_lanes<0>, solve_lanes<0>, solve_lanes<2>,
                               solve_lanes<3>, solve_lanes<4>, solve_lanes<5>,
                               solve_lanes<6>, solve_lanes<7>, solve_lanes<8>};
  const Index k = start.swept.rows();
  solvers[k < std::ssize(solvers) ? k : 0](start, stored, outputs, scratch);
}

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace orthant::kernels {

HWY_EXPORT(solve_tile);

AmountsStart::AmountsStart(const Amounts& amounts) : columns(to_matrix(amounts.columns)) {
  // Squared. Columns nearer than this to those before wait until a sample needs them, so that the
  // table starts with no entry so large that its rounding would matter later.
  constexpr double least_first_distance = 1e-6;
  const Index rows = columns.rows();
  const Index k = columns.cols();
  lengths = columns.colwise().norm();
  lengths = (lengths.array() > 0).select(lengths, std::max(lengths.maxCoeff(), 1.0));
  columns *= lengths.cwiseInverse().asDiagonal();

  // The equations: k columns, the multiplier of the sum, and a right side for each entry of c and
  // for the constant. With the sum fixed, its square may be added to the cost, and then the columns
  // need only be affinely independent.
  Matrix design = Matrix::Zero(rows + 1, k + rows + 2);
  design.topLeftCorner(rows, k) = columns;
  design.block(0, k + 1, rows, rows).setIdentity();
  if (amounts.sum_to_one) {
    design.row(rows).head(k) = lengths.minCoeff() * lengths.cwiseInverse();
    design(rows, k + rows + 1) = lengths.minCoeff();
  }
  Matrix table = design.transpose() * design;
  table.row(k) = design.row(rows);
  table.col(k) = design.row(rows);
  const auto sweep = [&](Index j) {
    const Vector pivots = table.col(j);
    const Vector factors = pivots / pivots(j);
    table -= factors * pivots.transpose();
    table.row(j) = factors;
    table.col(j) = factors;
    table(j, j) = -1 / pivots(j);
  };
  uses.setZero(k);
  for (Index j = 0; j < k; ++j) {
    if (table(j, j) < least_first_distance) continue;
    sweep(j);
    uses(j) = 1;
  }
  if (amounts.sum_to_one) sweep(k);
  swept = table.topLeftCorner(k, k);
  solution = {table.block(0, k + 1, k, rows), table.col(k + rows + 1).head(k)};
}

Emitter amounts_emitter(const Amounts& amounts) {
  struct State {
    AmountsStart start;
    Weights<double> solution{start.solution};
    Buffer tile;
    Buffer scratch;
  };
  const auto state = std::make_shared<State>(State{AmountsStart(amounts)});
  return [state, width = amounts.outputs() + Amounts::summed](const Block& in, void* rows) {
    const Panel<double> tile =
        state->tile.reserve_block(Precision::float64, width, 1).panel<double>();
    auto* next = static_cast<double*>(rows);
    for_each_group<double>(in, tile_samples, [&](Panel<double> z, Index samples, Lookahead& ahead) {
      products<double>().project(state->solution, z.middle_rows(0, z.rows - 1),
                                 tile.middle_rows(0, state->solution.outputs()), samples, ahead);
      HWY_DYNAMIC_DISPATCH(solve_tile)(state->start, z.data, tile.data, state->scratch);
      layout<double>().transpose(tile.data, tile.row_stride, width, samples, next, width);
      next += samples * width;
    });
  };
}

}  // namespace orthant::kernels
#endif
