#include "kernels/transfer.hpp"

#include <algorithm>
#include <memory>

#include "kernels/cpu/amounts.hpp"
#include "kernels/cpu/pointwise.hpp"
#include "kernels/cpu/posterior.hpp"
#include "kernels/cpu/products.hpp"
#include "kernels/layout.hpp"

namespace orthant::kernels {
namespace {

constexpr Index ingest_group = 256;

template <class T>
void transpose_tile(const Rows& rows, Panel<T> tile) {
  layout<T>().transpose(static_cast<const T*>(rows.data), rows.channels, rows.samples,
                        rows.channels, tile.data, tile.row_stride);
}

Rows tile_of(const Rows& rows, Index first) {
  return rows.slice(first, std::min(tile_samples, rows.samples - first));
}

void narrow_into(Panel<double> from, Index samples, const Block& out, Index first) {
  with_type(out.precision,
            [&]<class T>(T) { layout<T>().narrow(from, samples, out.panel<T>().from(first)); });
}

/// Returns a function of a block and more, which calls `use(outputs, first, samples, more)` for
/// each of the block's tiles.
template <class T, class Use>
auto for_each_mapped_tile(const AffineMap& map, Use use) {
  auto scratch = std::make_shared<Buffer>();
  const Panel<T> y = scratch->reserve_block(precision_of<T>, map.outputs(), 1).template panel<T>();
  return [=, weights = Weights<T>(map), keep_alive = scratch](const Block& in, const auto& more) {
    Index first = 0;
    for_each_group<T>(in, tile_samples, [&](Panel<T> z, Index samples, Lookahead& ahead) {
      products<T>().project(weights, z, y, samples, ahead);
      use(y, first, samples, more);
      first += samples;
    });
  };
}

}  // namespace

bool all_finite(const Rows& rows) {
  return with_type(rows.precision, [&]<class T>(T) {
    return layout<T>().all_finite(static_cast<const T*>(rows.data), rows.samples * rows.channels);
  });
}

void to_tiles(const Rows& rows, const Block& block) {
  with_type(rows.precision, [&]<class T>(T) {
    for (Index first = 0; first < rows.samples; first += tile_samples) {
      const Rows part = tile_of(rows, first);
      const Panel<T> tile = block.panel<T>().from(first);
      if (part.samples < tile_samples) std::fill_n(tile.data, tile.tile_stride, T{0});
      transpose_tile(part, tile);
    }
  });
}

template <class Body>
void Ingester::for_each_scaled_group(const Rows& raw, const Body& body) {
  const Index group = raw.channels > 2048 ? tile_samples : ingest_group;
  const Panel<double> u = scaled_.reserve_panel<double>(raw.channels, group);
  for (Index first = 0; first < raw.samples; first += group) {
    const Index samples = std::min(group, raw.samples - first);
    with_type(raw.precision, [&]<class T>(T) {
      const Panel<T> tile = tile_.reserve_block(raw.precision, raw.channels, 1).template panel<T>();
      for (Index t = 0; t < samples; t += tile_samples) {
        const Rows part = tile_of(raw, first + t);
        transpose_tile(part, tile);
        layout<T>().widen_tile(tile, scaling_.shift.data(), scaling_.scale.data(), part.samples,
                               u.from(t));
      }
    });
    body(u, first, samples);
  }
}

void Ingester::ingest(const Rows& raw, const Block& out, std::span<double> moments) {
  for_each_scaled_group(raw, [&](Panel<double> u, Index first, Index samples) {
    if (out.data != nullptr) narrow_into(u, samples, out, first);
    if (moments.empty()) return;
    Lookahead none;
    if (std::ssize(moments) > 2 * u.rows) {
      products<double>().cross(u, u, samples, Part::lower_triangle, moments.data(), none);
    } else {
      for (Index j = 0; j < u.rows; ++j)
        products<double>().cross(u.middle_rows(j, 1), u.middle_rows(j, 1), samples, Part::whole,
                                 &moments[j], none);
    }
    pointwise<double>().add_row_sums(u, samples, moments.last(u.rows).data());
  });
}

void Ingester::ingest_mapped(const Rows& raw, const AffineMap& map, const Block& out) {
  const Weights<double> weights(map);
  const Panel<double> y = mapped_.reserve_panel<double>(out.rows, ingest_group);
  for_each_scaled_group(raw, [&](Panel<double> u, Index first, Index samples) {
    Lookahead none;
    products<double>().project(weights, u, y.middle_rows(0, map.outputs()), samples, none);
    if (out.rows > map.outputs())
      pointwise<double>().squared_lengths(u, 0, 1, whole_tiles(samples), y.at(map.outputs(), 0));
    narrow_into(y, samples, out, first);
  });
}

Mapper make_mapper(const AffineMap& map, Precision precision) {
  return with_type(precision, [&]<class T>(T) -> Mapper {
    return for_each_mapped_tile<T>(map, [](Panel<T> y, Index first, Index, const Block& out) {
      std::copy_n(y.data, y.tile_stride, out.panel<T>().at(0, first));
    });
  });
}

Emitter make_emitter(const Readout& readout, Precision precision) {
  if (const auto* moments = std::get_if<PosteriorMoments>(&readout))
    return posterior_emitter(*moments, precision);
  if (const auto* amounts = std::get_if<Amounts>(&readout)) return amounts_emitter(*amounts);
  const auto& map = std::get<AffineMap>(readout);
  return with_type(precision, [&]<class T>(T) -> Emitter {
    return for_each_mapped_tile<T>(map, [](Panel<T> y, Index first, Index samples, void* rows) {
      layout<T>().transpose(y.data, y.row_stride, y.rows, samples,
                            static_cast<T*>(rows) + first * y.rows, y.rows);
    });
  });
}

}  // namespace orthant::kernels
