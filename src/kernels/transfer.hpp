#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/block.hpp"
#include "kernels/requests.hpp"

/// Kernels that carry samples into the store, and sources out of it. Like all kernels they own
/// scratch space, so each thread makes its own.
namespace orthant::kernels {

/// u = (x - shift) * scale, per channel and in float64. It brings data of any offset and units to
/// where float32 holds it well.
struct Scaling {
  std::vector<double> shift;
  std::vector<double> scale;

  friend void serialize(auto& archive, Scaling& scaling) { archive(scaling.shift, scaling.scale); }
};

bool all_finite(const Rows& rows);

/// Rearranges rows into a block of the same precision, with zeros past the end.
void to_tiles(const Rows& rows, const Block& block);

/// Turns finite raw samples into scaled ones.
class Ingester {
 public:
  explicit Ingester(Scaling scaling) : scaling_(std::move(scaling)) {}

  /// Writes u to `out`, if that has data. Adds u u' and u in float64 to `moments`, if that is not
  /// empty, laid out as for `MomentSums`; or only u^2 and u, if it has just room for those.
  void ingest(const Rows& raw, const Block& out, std::span<double> moments = {});
  /// Writes map(u) to `out`, computed in float64; and then |u|^2, if it has a row more.
  void ingest_mapped(const Rows& raw, const AffineMap& map, const Block& out);

 private:
  template <class Body>
  void for_each_scaled_group(const Rows& raw, const Body& body);

  Scaling scaling_;
  Buffer tile_;
  Buffer scaled_;
  Buffer mapped_;
};

/// out = map(in), in the blocks' precision. The two may start at the same address.
using Mapper = std::function<void(const Block& in, const Block& out)>;
Mapper make_mapper(const AffineMap& map, Precision precision);

/// Writes a block's outputs sample by sample, in the block's precision.
using Emitter = std::function<void(const Block& in, void* rows)>;
Emitter make_emitter(const Readout& readout, Precision precision);

}  // namespace orthant::kernels
