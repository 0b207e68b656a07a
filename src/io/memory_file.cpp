#include "io/memory_file.hpp"

#include <fmt/format.h>

#include <atomic>
#include <orthant/error.hpp>

#include "kernels/block.hpp"

namespace orthant::io {

SmallArray::SmallArray(const std::string& place, Shape extents, Precision value_precision)
    : shape(std::move(extents)), precision(value_precision) {
  constexpr double most_bytes = 4e9;
  auto size = static_cast<double>(kernels::bytes_per_value(precision));
  for (const Index extent : shape) size *= static_cast<double>(extent);
  if (!(size >= 0 && size <= most_bytes))
    throw InputError(
        fmt::format("{}: would take {:.3g} GB, and this form is read whole, up to 4 GB; save it as "
                    "a plain HDF5 array",
                    place, size / 1e9));
  bytes.resize(static_cast<std::size_t>(size));
}

Handle file_in_memory(const std::string& name, Index expected_bytes) {
  static std::atomic<int> serial = 0;
  const Handle access = file_access();
  H5Pset_fapl_core(access, expected_bytes + (1 << 20), false);
  const std::string unique = fmt::format("{} (in memory, {})", name, ++serial);
  return Handle(check(H5Fcreate(unique.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access),
                      "hold " + name + " in memory"));
}

Handle file_in_memory(const std::string& name, const SmallArray& array) {
  Handle file = file_in_memory(name, std::ssize(array.bytes));
  const hid_t type = native_type(array.precision);
  const Handle dataset = create_dataset(file, "/x", type, array.shape);
  if (!array.bytes.empty())
    check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes.data()),
          "hold " + name + " in memory");
  if (!array.axes.empty()) write_attribute(dataset, "axes", array.axes);
  if (array.index_channel) write_attribute(dataset, "index_channel", *array.index_channel);
  if (!array.channel_names.empty()) write_dataset(file, "/channel_names", array.channel_names);
  return file;
}

}  // namespace orthant::io
