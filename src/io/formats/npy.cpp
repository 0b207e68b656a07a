// NumPy's .npy.

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <filesystem>
#include <orthant/error.hpp>

#include "base/files.hpp"
#include "io/formats/parsers.hpp"
#include "io/strided.hpp"

namespace orthant::io {
namespace {

constexpr std::size_t most_axes = 64;  // NumPy's own limit

/// What follows a key in the header's dictionary.
std::string_view after_key(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(key);
  if (at == std::string_view::npos) return {};
  header.remove_prefix(at + key.size());
  header.remove_prefix(std::min(header.find_first_not_of("'\": "), header.size()));
  return header;
}

/// The values in the file's own order, which for Fortran's is that of the reversed shape.
class NpyArray : public Array {
 public:
  NpyArray(const std::string& path, const NpyHeader& header) : header_(header) {
    using enum ValueType::Kind;
    const ValueType::Kind kind = header.kind == 'f'   ? floating
                                 : header.kind == 'i' ? signed_integer
                                                      : unsigned_integer;
    info_ = {.shape = header.shape,
             .type = {kind, header.value_bytes},
             .name = path,
             .file = absolute_path(path)};
  }

  void read(const Box& box, void* values) const override {
    if (!header_.is_fortran_order)
      return read_stored(info_.shape, box, static_cast<std::byte*>(values));
    const Index bytes = info_.type.bytes;
    std::vector<std::byte> stored(element_count(box.extent) * bytes);
    read_stored(reversed(info_.shape), {reversed(box.start), reversed(box.extent)}, stored.data());
    copy_strided(stored.data(), reversed(dense_strides(reversed(box.extent), bytes)), box.extent,
                 bytes, values, dense_strides(box.extent, bytes));
  }

 private:
  static Shape reversed(const Shape& shape) { return {shape.rbegin(), shape.rend()}; }

  void read_stored(const Shape& shape, const Box& box, std::byte* values) const {
    // Opened for each read, so that a job may have any number of such inputs.
    const Descriptor file(open(info_.file.c_str(), O_RDONLY | O_CLOEXEC));
    const Index bytes = info_.type.bytes;
    const Shape strides = dense_strides(shape, bytes);
    // A run goes on for as long as the axes behind it are taken whole.
    Shape runs = box.extent;
    for (Index axis = std::ssize(shape) - 1;
         axis >= 0 && std::exchange(runs[axis], 1) == shape[axis];)
      --axis;
    const Index total = element_count(box.extent) * bytes;
    const Index run_bytes = total / element_count(runs);
    for (Index i = 0; i < element_count(runs); ++i) {
      const Index position = header_.data_offset + offset_of(box.start, strides) +
                             offset_of(coordinates(runs, i), strides);
      if (const int cause =
              file.valid() ? file.read(position, values + i * run_bytes, run_bytes) : errno)
        throw InputError(fmt::format("{}: cannot be read ({}); copy the file again", info_.name,
                                     error_text(cause)));
    }
    if (header_.is_big_endian == (std::endian::native == std::endian::big)) return;
    for (std::byte* value = values; value < values + total; value += bytes)
      std::reverse(value, value + bytes);
  }

  NpyHeader header_;
};

/// In Fortran's order, a few rows of a cube are scattered all over the file, so it is read in
/// chunks that are stretches of the file.
class FortranCube : public ChunkedArray {
 public:
  FortranCube(const std::string& path, const NpyHeader& header) : plain_(path, header) {
    info_ = plain_.info();
    Index room = (1 << 20) / header.value_bytes;
    for (const Index extent : info_.shape)
      room /= info_.chunks.emplace_back(std::clamp<Index>(room, 1, extent));
  }

 private:
  void read_chunk(const Box& chunk, void* values) const override { plain_.read(chunk, values); }

  NpyArray plain_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view bytes, const std::string& place) {
  const auto require = [&](bool holds) {
    if (!holds) throw InputError(place + ": the .npy header is damaged; save the array again");
  };
  require(bytes.size() >= 12);
  const Index length_bytes = bytes[6] == 1 ? 2 : 4;
  Index length = 0;
  for (Index i = length_bytes - 1; i >= 0; --i)
    length = length << 8 | static_cast<unsigned char>(bytes[8 + i]);
  NpyHeader header{.data_offset = 8 + length_bytes + length};
  require(header.data_offset <= std::ssize(bytes));
  const std::string_view text = bytes.substr(8 + length_bytes, length);

  const std::string_view type = after_key(text, "descr");
  require(type.size() >= 4);
  header.is_big_endian = type[0] == '>';
  header.kind = type[1];
  std::from_chars(&type[2], type.data() + type.size(), header.value_bytes);
  const int size = header.value_bytes;
  if (std::string_view("fiub").find(header.kind) == std::string_view::npos ||
      !(size == 2 || size == 4 || size == 8 || (size == 1 && header.kind != 'f')))
    throw InputError(
        place + ": holds neither integers nor floats of up to 64 bits; save it with astype(float)");
  header.is_fortran_order = after_key(text, "fortran_order").starts_with("True");

  std::string_view extents = after_key(text, "shape");
  require(extents.starts_with('(') && extents.find(')') != std::string_view::npos);
  extents = extents.substr(1, extents.find(')') - 1);
  double values = 1;
  for (std::size_t at = 0; (at = extents.find_first_not_of(", L", at)) != std::string_view::npos;) {
    Index extent = -1;
    at =
        std::from_chars(&extents[at], extents.data() + extents.size(), extent).ptr - extents.data();
    require(extent >= 0 && header.shape.size() < most_axes &&
            (values *= static_cast<double>(std::max<Index>(extent, 1))) < 1e17);
    header.shape.push_back(extent);
  }
  return header;
}

std::shared_ptr<Array> open_npy(const std::string& path) {
  const NpyHeader header = parse_npy_header(read_bytes(path, 1 << 20), path);
  const Index bytes = element_count(header.shape) * header.value_bytes;
  const auto size = static_cast<Index>(std::filesystem::file_size(path));
  if (bytes == 0) throw InputError(path + ": the array is empty");
  if (size < header.data_offset + bytes)
    throw InputError(
        fmt::format("{}: the file is truncated at {} of {} bytes; copy or write it again", path,
                    size, header.data_offset + bytes));
  if (header.is_fortran_order && header.shape.size() > 2)
    return std::make_shared<FortranCube>(path, header);
  return std::make_shared<NpyArray>(path, header);
}

}  // namespace orthant::io
