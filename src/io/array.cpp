#include "io/array.hpp"

#include <fmt/format.h>

#include "io/strided.hpp"

namespace orthant {
namespace io {
namespace {

using Callback = std::function<void(const Box&, void*)>;

class CallbackArray : public Array {
 public:
  CallbackArray(ArrayInfo info, Callback callback) : callback_(std::move(callback)) {
    info_ = std::move(info);
  }

  void read(const Box& box, void* values) const override {
    const std::lock_guard lock(mutex_);
    callback_(box, values);
  }

 private:
  Callback callback_;
  mutable std::mutex mutex_;
};

class ChunkedCallbackArray : public ChunkedArray {
 public:
  ChunkedCallbackArray(const ArrayInfo& info, Callback callback)
      : plain_(info, std::move(callback)) {
    info_ = info;
  }

 private:
  void read_chunk(const Box& chunk, void* values) const override { plain_.read(chunk, values); }

  CallbackArray plain_;
};

}  // namespace

std::string type_name(ValueType type) {
  using enum ValueType::Kind;
  return fmt::format("{}{}",
                     type.kind == floating         ? "float"
                     : type.kind == signed_integer ? "int"
                                                   : "uint",
                     8 * type.bytes);
}

Table table_for(const Shape& shape, const std::string& place) {
  constexpr Index most_values = 1 << 28;
  if (shape.empty() || shape.size() > 2 || std::ranges::max(shape) > most_values ||
      element_count(shape) > most_values)
    throw InputError(fmt::format("{}: expected a small matrix, not {}", place, shape_text(shape)));
  return {shape[0], shape.size() == 2 ? shape[1] : 1, std::vector<double>(element_count(shape))};
}

MemoryArray::MemoryArray(ArrayInfo info, const void* values, Shape strides)
    : values_(static_cast<const std::byte*>(values)),
      strides_(strides.empty() ? dense_strides(info.shape, info.type.bytes) : std::move(strides)) {
  if (strides_.size() != info.shape.size())
    throw InputError(fmt::format("{}: has {} axes and {} strides; give a stride for each axis",
                                 info.name, info.shape.size(), strides_.size()));
  info_ = std::move(info);
  info_.chunks.clear();
}

void MemoryArray::read(const Box& box, void* values) const {
  copy_strided(values_ + offset_of(box.start, strides_), strides_, box.extent, info_.type.bytes,
               values, dense_strides(box.extent, info_.type.bytes));
}

std::size_t digest_of_memory(const Array& array) {
  if (dynamic_cast<const MemoryArray*>(&array) == nullptr) return 0;
  constexpr Index few = 64;
  const ArrayInfo& info = array.info();
  std::string bytes(few * info.type.bytes, '\0');
  for (Index i = 0; i < few; ++i)
    array.read({coordinates(info.shape, i * (element_count(info.shape) - 1) / (few - 1)),
                Shape(info.shape.size(), 1)},
               &bytes[i * info.type.bytes]);
  return std::hash<std::string>()(bytes);
}

void ChunkedArray::keep_chunks(Index count) {
  const std::lock_guard lock(mutex_);
  capacity_ = 2 * count;
  chunks_.clear();
  ages_.clear();
}

ChunkedArray::Chunk ChunkedArray::fetch(const Box& chunk) const {
  // Threads read side by side, so a few more than one of them needs are always worth keeping.
  constexpr Index least_cache_bytes = 8 << 20;
  const Index capacity =
      std::max(capacity_, least_cache_bytes / (element_count(info_.chunks) * info_.type.bytes));
  const std::lock_guard lock(mutex_);
  if (const auto found = chunks_.find(chunk.start); found != chunks_.end()) return found->second;
  for (; std::ssize(ages_) > capacity; ages_.pop_front()) chunks_.erase(ages_.front());
  ages_.push_back(chunk.start);
  // The first thread that asks for the values decodes them, outside the lock.
  return chunks_[chunk.start] = std::async(std::launch::deferred, [this, chunk] {
           std::vector<std::byte> values(element_count(chunk.extent) * info_.type.bytes);
           read_chunk(chunk, values.data());
           return values;
         });
}

void ChunkedArray::read(const Box& box, void* values) const {
  for_each_tile(box, info_.chunks, [&](const Box& tile) {
    const Box chunk = overlap_of(tile, whole(info_.shape));
    copy_overlap(fetch(chunk).get().data(), chunk, info_.type.bytes, values, box);
  });
}

}  // namespace io

std::vector<std::string> Array::channel_names(Index count) const {
  return std::ssize(info_.channel_names) == count ? info_.channel_names
                                                  : std::vector<std::string>();
}

std::shared_ptr<Array> view_array(const void* values, ArrayInfo info, Shape strides) {
  if (values == nullptr && std::ranges::count(info.shape, 0) == 0)
    throw InputError(info.name + ": the pointer to its values is null; give their address");
  return std::make_shared<io::MemoryArray>(std::move(info), values, std::move(strides));
}

std::shared_ptr<Array> callback_array(ArrayInfo info, std::function<void(const Box&, void*)> read) {
  if (!read) throw InputError(info.name + ": its callback is empty; give a function");
  if (info.chunks.empty())
    return std::make_shared<io::CallbackArray>(std::move(info), std::move(read));
  return std::make_shared<io::ChunkedCallbackArray>(info, std::move(read));
}

}  // namespace orthant
