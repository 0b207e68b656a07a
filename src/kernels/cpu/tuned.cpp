#include <memory>

#include "kernels/cpu/pointwise.hpp"
#include "kernels/cpu/posterior.hpp"
#include "kernels/cpu/products.hpp"
#include "kernels/kernel.hpp"

namespace orthant::kernels {
namespace {

/// A group's outputs y, and room for a function f of them.
template <class T>
struct Group {
  Panel<T> y;
  Panel<T> f;
  Index samples;
  Lookahead& ahead;

  /// Adds a b', and returns where the next sums begin.
  double* cross(Panel<T> a, Panel<T> b, Part part, double* sums) const {
    products<T>().cross(a, b, samples, part, sums, ahead);
    return sums + a.rows * b.rows;
  }
};

template <class T>
void add_group(const MomentSums& /*request*/, const Group<T>& group, double* sums) {
  sums = group.cross(group.y, group.y, Part::lower_triangle, sums);
  pointwise<T>().add_row_sums(group.y, group.samples, sums);
}

template <class T>
void add_group(const NegativeSums& request, const Group<T>& group, double* sums) {
  const Index k = group.y.rows;
  double* const histograms = sums + k * (k + 2);
  if (!request.is_sparse)
    products<T>().cross_negative(group.y, group.y, group.samples, Part::whole, sums, group.ahead);
  pointwise<T>().count_negative(group.y, group.samples, sums + k * k);
  if (request.is_sparse || request.bins.count() > 0)
    pointwise<T>().visit_negative(group.y, group.samples, request.bins, histograms,
                                  request.is_sparse ? sums : nullptr);
  if (!request.with_outer_product) return;
  pointwise<T>().keep_negative(group.y, group.samples);
  group.cross(group.y, group.y, Part::lower_triangle, histograms + k * request.bins.count());
}

template <class T>
void add_group(const TanhSums& /*request*/, const Group<T>& group, double* sums) {
  const Index k = group.y.rows;
  pointwise<T>().tanh(group.y, group.f, group.samples, sums + k * k);
  group.cross(group.f, group.y, Part::whole, sums);
}

template <class T>
void add_group(const HingeSums& request, const Group<T>& group, double* sums) {
  pointwise<T>().hinges(group.y, request.knots, request.slopes, group.f, group.samples);
  group.cross(group.f, group.y, Part::whole, sums);
}

template <class T>
void add_group(const HistogramSums& request, const Group<T>& group, double* sums) {
  pointwise<T>().histogram(group.y, group.samples, request.bins, sums);
}

template <class T>
void add_group(const FaceSums& request, const Group<T>& group, double* sums) {
  FaceAdder adder(request.model);
  std::vector<double> sample(group.y.rows);
  for (Index n = 0; n < group.samples; ++n) {
    for (Index j = 0; j < group.y.rows; ++j) sample[j] = *group.y.at(j, n);
    adder.add(sample.data(), 1, sums);
  }
}

template <class T, class Sums>
Kernel projecting_kernel(const Sums& request) {
  const Index k = request.map.outputs();
  const Index group = group_samples(k);
  auto scratch = std::make_shared<Buffer>();
  const Panel<T> panels = scratch->reserve_panel<T>(2 * k, group);
  return [=, weights = Weights<T>(request.map), keep_alive = scratch](const Block& block,
                                                                      std::span<double> sums) {
    for_each_group<T>(block, group, [&](Panel<T> z, Index samples, Lookahead& ahead) {
      const Group<T> outputs{panels.middle_rows(0, k), panels.middle_rows(k, k), samples, ahead};
      products<T>().project(weights, z, outputs.y, samples, ahead);
      add_group(request, outputs, sums.data());
    });
  };
}

template <class Sums>
Kernel make_kernel(const Sums& request, Precision precision) {
  return with_type(precision, [&]<class T>(T) { return projecting_kernel<T>(request); });
}

Kernel make_kernel(const MomentSums& request, Precision precision) {
  Kernel wide = projecting_kernel<double>(request);
  if (precision == Precision::float64) return wide;
  return [wide, scratch = std::make_shared<Buffer>()](const Block& block, std::span<double> sums) {
    for_each_group<float>(block, 512, [&](Panel<float> z, Index samples, Lookahead& /*ahead*/) {
      const Block copy = scratch->reserve_block(Precision::float64, z.rows, samples);
      std::copy_n(z.data, z.rows * whole_tiles(samples), copy.panel<double>().data);
      wide(copy, sums);
    });
  };
}

/// The rows are many, so they are set side by side a band at a time, which stays in cache.
template <class T>
Kernel cross_kernel(const CrossSums& request) {
  constexpr Index band = 128;
  constexpr Index group = 512;
  const Index k = request.map.outputs();
  auto scratch = std::make_shared<Buffer>();
  const Panel<T> panels = scratch->reserve_panel<T>(k + band, group);
  return [=, weights = Weights<T>(request.map), keep_alive = scratch](const Block& block,
                                                                      std::span<double> sums) {
    std::vector<double> part;
    for_each_group<T>(block, group, [&](Panel<T> z, Index samples, Lookahead& /*ahead*/) {
      Lookahead none;
      const Panel<T> y = panels.middle_rows(0, k);
      products<T>().project(weights, z, y, samples, none);
      for (Index first = 0; first < z.rows; first += band) {
        const Panel<T> rows = panels.middle_rows(k, std::min(band, z.rows - first));
        for (Index t = 0; t < samples; t += tile_samples)
          for (Index j = 0; j < rows.rows; ++j)
            std::copy_n(z.at(first + j, t), tile_samples, rows.at(j, t));
        part.assign(k * rows.rows, 0);
        products<T>().cross(y, rows, samples, Part::whole, part.data(), none);
        for (Index i = 0; i < k; ++i)
          for (Index j = 0; j < rows.rows; ++j)
            sums[i * z.rows + first + j] += part[i * rows.rows + j];
      }
    });
  };
}

Kernel make_kernel(const CrossSums& request, Precision precision) {
  return with_type(precision, [&]<class T>(T) { return cross_kernel<T>(request); });
}

Kernel make_kernel(const PosteriorSums& request, Precision precision) {
  return posterior_kernel(request, precision);
}

}  // namespace

Kernel tuned_kernel(const Request& request, Precision precision) {
  return std::visit([&](const auto& sums) { return make_kernel(sums, precision); }, request);
}

}  // namespace orthant::kernels
