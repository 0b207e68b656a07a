// NumPy's .npy. The values stay in their file, as a dataset with external storage, so any size
// streams.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <orthant/error.hpp>

#include "io/bytes.hpp"
#include "io/parsers.hpp"
#include "kernels/layout.hpp"

namespace orthant::io {
namespace {

/// What follows a key in the header's dictionary.
std::string_view after_key(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(key);
  if (at == std::string_view::npos) return {};
  header.remove_prefix(at + key.size());
  header.remove_prefix(std::min(header.find_first_not_of("'\": "), header.size()));
  return header;
}

Handle stored_type(const NpyHeader& header) {
  const int bytes = header.value_bytes;
  Handle type(H5Tcopy(header.kind != 'f' ? H5T_STD_I8LE
                      : bytes == 8       ? H5T_IEEE_F64LE
                                         : H5T_IEEE_F32LE));
  if (header.kind != 'f') {
    H5Tset_precision(type, 8 * bytes);
    H5Tset_sign(type, header.kind == 'i' ? H5T_SGN_2 : H5T_SGN_NONE);
  } else if (bytes == 2) {
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, 15);
  }
  H5Tset_order(type, header.is_big_endian ? H5T_ORDER_BE : H5T_ORDER_LE);
  return type;
}

/// For each place along the middle axes, the first and the last axis are transposed.
template <class T>
void reverse_axes(const T* from, const Shape& shape, T* to) {
  const auto middle = std::span(shape).subspan(1, shape.size() - 2);
  const Index places = element_count(middle);
  for (Index place = 0; place < places; ++place) {
    Index reversed = 0;
    Index rest = place;
    for (auto extent = middle.rbegin(); extent != middle.rend(); ++extent)
      reversed = reversed * *extent + std::exchange(rest, rest / *extent) % *extent;
    kernels::layout<T>().transpose(from + place * shape.back(), places * shape.back(),
                                   shape.front(), shape.back(), to + reversed * shape.front(),
                                   places * shape.front());
  }
}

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
    require(extent >= 0 && header.shape.size() < H5S_MAX_RANK &&
            (values *= static_cast<double>(std::max<Index>(extent, 1))) < 1e17);
    header.shape.push_back(extent);
  }
  return header;
}

Handle open_npy(const std::string& path) {
  NpyHeader header = parse_npy_header(read_bytes(path, 1 << 20), path);
  const Index bytes = element_count(header.shape) * header.value_bytes;
  const auto size = static_cast<Index>(std::filesystem::file_size(path));
  if (bytes == 0) throw InputError(path + ": the array is empty");
  if (size < header.data_offset + bytes)
    throw InputError(
        fmt::format("{}: the file is truncated at {} of {} bytes; copy or write it again", path,
                    size, header.data_offset + bytes));
  if (header.is_fortran_order) std::reverse(header.shape.begin(), header.shape.end());
  Handle file = file_in_memory(path);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_external(creation, std::filesystem::absolute(path).c_str(), header.data_offset, bytes);
  const Handle dataset = create_dataset(file, "/x", stored_type(header), header.shape, creation);
  if (!header.is_fortran_order || header.shape.size() < 2) return file;

  const bool is_narrow = header.value_bytes <= (header.kind == 'f' ? 4 : 2);
  const Precision precision = is_narrow ? Precision::float32 : Precision::float64;
  SmallArray stored(path + " (in Fortran order)", header.shape, precision);
  check(
      H5Dread(dataset, native_type(precision), H5S_ALL, H5S_ALL, H5P_DEFAULT, stored.bytes.data()),
      "read " + path);
  SmallArray array(path, {header.shape.rbegin(), header.shape.rend()}, precision);
  kernels::with_type(precision, [&]<class T>(T) {
    reverse_axes(stored.values<T>(), stored.shape, array.values<T>());
  });
  stored.bytes = {};
  return file_in_memory(path, array);
}

}  // namespace orthant::io
