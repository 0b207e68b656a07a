#include <atomic>
#include <numeric>

#include "base/shape.hpp"
#include "io/array_source.hpp"
#include "io/strided.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

Index below(Random& draws, Index end) {
  return static_cast<Index>(draws.uniform() * static_cast<double>(end));
}

TEST(Boxes, HoldExactlyTheirRangeInOrder) {
  const Shape shape{3, 1, 4, 5};
  for (Index first = 0; first < 60; ++first) {
    for (Index count = 1; first + count <= 60; ++count) {
      Index next = first;
      for (const Box& box : boxes_of_range(shape, first, count)) {
        for (Index i = 0; i < element_count(box.extent); ++i) {
          Shape position = coordinates(box.extent, i);
          for (std::size_t axis = 0; axis < 4; ++axis) position[axis] += box.start[axis];
          EXPECT_EQ(position, coordinates(shape, next++));
        }
      }
      EXPECT_EQ(next, first + count);
    }
  }
}

TEST(StridedCopy, MovesEachValueToItsPlace) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random draws = random(seed);
    const Index bytes = Index{1} << below(draws, 4);
    Shape extent(1 + below(draws, 3));
    for (Index& length : extent) length = 1 + below(draws, 20);
    // Axes in any order, perhaps with gaps.
    const auto layout = [&] {
      Shape strides(extent.size());
      const Index first = below(draws, std::ssize(extent));
      for (Index i = 0, stride = bytes; i < std::ssize(extent); ++i) {
        const Index axis = (first + i) % std::ssize(extent);
        strides[axis] = stride *= 1 + below(draws, 3) / 2;
        stride *= extent[axis];
      }
      return strides;
    };
    Shape from_strides = layout();
    const Shape to_strides = layout();
    std::vector<std::uint8_t> from(8 * bytes * element_count(extent));
    for (std::uint8_t& byte : from) byte = below(draws, 256);
    const std::uint8_t* first = from.data();
    if (seed % 3 == 0) first -= (extent[0] - 1) * (from_strides[0] *= -1);
    std::vector<std::uint8_t> to(from.size());
    std::vector<std::uint8_t> wanted = to;
    for (Index i = 0; i < element_count(extent); ++i)
      std::copy_n(first + offset_of(coordinates(extent, i), from_strides), bytes,
                  &wanted[offset_of(coordinates(extent, i), to_strides)]);
    io::copy_strided(first, from_strides, extent, bytes, to.data(), to_strides);
    EXPECT_EQ(to, wanted) << "seed " << seed;
  }
}

/// Each value is its own index.
class Counter : public Array {
 public:
  Counter(Shape shape, Shape chunks) {
    info_ = {.shape = std::move(shape), .type = value_type_of<float>, .chunks = std::move(chunks)};
  }
  void read(const Box& box, void* values) const override {
    const Index count = element_count(box.extent);
    const Shape strides = dense_strides(info_.shape);
    for (Index i = 0; i < count; i += box.extent.back()) {
      const Index first =
          offset_of(box.start, strides) + offset_of(coordinates(box.extent, i), strides);
      std::iota(static_cast<float*>(values) + i,
                static_cast<float*>(values) + i + box.extent.back(), static_cast<float>(first));
    }
    values_read += count;
    largest_read = std::max(largest_read.load(), count);
  }

  mutable std::atomic<Index> values_read = 0;
  mutable std::atomic<Index> largest_read = 0;
};

TEST(ArraySource, ReadsEachValueOnceAndInPartsWhateverTheChunks) {
  const Shape shape{40, 500, 830};
  // None, a band each, and columns that span the first axis of the samples.
  for (const Shape& chunks : {Shape{}, Shape{1, 500, 830}, Shape{40, 500, 7}}) {
    const auto array = std::make_shared<Counter>(shape, chunks);
    io::ArraySource source(array, {{std::vector<Index>{0}}}, world().rank(), world().size());
    const samples::Share& share = source.share();
    source.stage(samples::make_team(world(), {.threads = 1}),
                 boundaries(world().all_gather(share.local_samples())));
    kernels::Buffer buffer;
    Index wrong = 0;
    for (Index block = share.first_block; block < share.end_block; ++block) {
      const kernels::Rows rows = source.read(share.start(block), share.length(block), buffer);
      for (Index t = 0; t < rows.samples; ++t)
        for (Index j = 0; j < 40; ++j)
          wrong += rows.at(t, j) != static_cast<double>(j * 500 * 830 + share.start(block) + t);
    }
    EXPECT_EQ(wrong, 0);
    EXPECT_EQ(boundaries(world().all_gather(array->values_read)).back(), element_count(shape));
    EXPECT_LT(array->largest_read, element_count(shape) / 3);
  }
}

}  // namespace
}  // namespace orthant::test
