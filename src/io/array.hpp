#pragma once

#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "base/shape.hpp"

/// What the implementations of `Array` are built on.
namespace orthant::io {

/// "float32", "uint16", ...
std::string type_name(ValueType type);

/// Room for a small array of one or two axes; a vector is one column. Throws `InputError`.
Table table_for(const Shape& shape, const std::string& place);

/// Of a few values, if they lie in memory and so cost nothing to read; else 0.
std::size_t digest_of_memory(const Array& array);

/// See `view_array`.
class MemoryArray : public Array {
 public:
  MemoryArray(ArrayInfo info, const void* values, Shape strides);
  void read(const Box& box, void* values) const override;

 private:
  const std::byte* values_;
  Shape strides_;
};

/// An array whose values can only be had a chunk at a time. It keeps the latest chunks.
class ChunkedArray : public Array {
 public:
  void read(const Box& box, void* values) const final;
  void keep_chunks(Index count) final;

 protected:
  /// As `read`, for one chunk. Several threads may call at once.
  virtual void read_chunk(const Box& chunk, void* values) const = 0;

 private:
  using Chunk = std::shared_future<std::vector<std::byte>>;
  Chunk fetch(const Box& chunk) const;

  Index capacity_ = 0;
  mutable std::mutex mutex_;
  /// By where they start; and those places, oldest first.
  mutable std::map<Shape, Chunk> chunks_;
  mutable std::list<Shape> ages_;
};

}  // namespace orthant::io
