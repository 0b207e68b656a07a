#include "samples/levels.hpp"

#include <bit>
#include <cmath>

#include "base/random.hpp"
#include "samples/pass.hpp"

namespace orthant::samples {

kernels::Rows LevelledSource::read(Index first, Index count, kernels::Buffer& buffer) const {
  if (levels_.rows == 0) return viewed().read(first, count, buffer);
  kernels::Buffer raw_buffer;
  const Index d = channels();
  auto* const rows = buffer.reserve_for<double>(count * d);
  kernels::copy_rows(viewed().read(first, count, raw_buffer), rows, d);
  for_each_input(bounds_, first, count, [&](Index input, Index from, Index length) {
    for (Index t = from; t < from + length; ++t)
      for (Index j = 0; j < d; ++j) rows[t * d + j] -= levels_(input, j);
  });
  return {rows, Precision::float64, d, count};
}

InputMeans input_means(const Team& team, const Store& store, const std::vector<Index>& bounds) {
  const Index inputs = std::ssize(bounds) - 1;
  const Index d = store.rows();
  const auto add_block = [&](int /*thread*/, Run /*run*/, Index index, std::span<double> sums) {
    const Placement& placement = store.placement(index);
    const kernels::Block block = store.block(index);
    kernels::with_type(store.precision(), [&]<class T>(T) {
      for (Index slot = 0; slot < placement.fitted; ++slot) {
        const Index sample = store.share().start(index) + placement.place(slot);
        const Index input =
            std::upper_bound(bounds.begin(), bounds.end(), sample) - bounds.begin() - 1;
        const T* const values = block.panel<T>().at(0, slot);
        double* const own = &sums[input * (d + 1)];
        for (Index j = 0; j < d; ++j) own[j] += values[j * kernels::tile_samples];
        ++own[d];
      }
    });
  };
  const Matrix sums = to_matrix(
      {inputs, d + 1,
       sum_blocks(team, store.share(), store.sample_bytes(), inputs * (d + 1), add_block)});
  return {sums.leftCols(d).array().colwise() / sums.col(d).array().max(1), sums.col(d)};
}

std::vector<double> input_keys(const Team& team, const Source& source) {
  // Several, as a recording may begin or end flat. Their sum stays exact as a float64.
  constexpr Index probes = 8;
  constexpr int spare_bits = 16;
  const std::vector<Index> bounds = source.input_bounds();
  const Share& share = source.share();
  std::vector<Index> keys(bounds.size() - 1);
  team.comm.fail_together([&] {
    kernels::Buffer buffer;
    for (Index input = 0; input < std::ssize(keys); ++input) {
      const Index length = bounds[input + 1] - bounds[input];
      for (Index probe = 0; probe < std::min(probes, length); ++probe) {
        const Index sample = bounds[input] + probe * length / probes;
        if (sample < share.start(share.first_block) || sample >= share.start(share.end_block))
          continue;
        const kernels::Rows rows = source.read(sample, 1, buffer);
        std::uint64_t hash = length + probe;
        for (Index j = 0; j < rows.channels; ++j) {
          // In float32, so that a copy in that type is the same recording.
          const auto value = static_cast<float>(rows.at(0, j));
          if (std::isfinite(value))
            hash =
                Random(hash, Random::Purpose::checksum, std::bit_cast<std::uint32_t>(value)).bits();
        }
        keys[input] += static_cast<Index>(hash >> spare_bits);
      }
    }
  });
  team.comm.sum(keys);
  return {keys.begin(), keys.end()};
}

}  // namespace orthant::samples
