#include "io/formats.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <orthant/error.hpp>

#include "kernels/block.hpp"

namespace orthant::io {
namespace {

using namespace std::string_view_literals;

struct Format {
  std::string_view signature;
  Handle (*open)(const std::string& path);
  /// For a format that is only recognised: what it is, and how to convert it.
  const char* advice = nullptr;
};

constexpr std::array formats{
    Format{"\x93NUMPY", open_npy},
    Format{"RIFF", open_sound},
    Format{"RF64", open_sound},
    Format{"fLaC", open_sound},
    Format{"II*\0"sv, open_tiff},
    Format{"MM\0*"sv, open_tiff},
    Format{"II+\0"sv, open_tiff},
    Format{"MM\0+"sv, open_tiff},
    Format{"MATLAB 5.0", nullptr, "a MATLAB file older than v7.3; load it, and save it with -v7.3"},
    Format{"CDF\x01", nullptr, "a NetCDF-3 file; convert it with `nccopy -k nc4`"},
    Format{"CDF\x02", nullptr, "a NetCDF-3 file; convert it with `nccopy -k nc4`"},
    Format{"\x0e\x03\x13\x01", nullptr, "an HDF4 file; convert it with h4toh5"},
    Format{"PK\x03\x04", nullptr,
           "a zip archive, as .npz and .xlsx files are; unzip the .npy, or save the sheet as CSV"},
    Format{"\x1f\x8b", nullptr,
           "a gzip file, as .RData files are too; gunzip it, or export it as CSV"},
    Format{"\x89PNG", nullptr, "a PNG picture; save it as TIFF"},
    Format{"\xff\xd8\xff", nullptr, "a JPEG picture; save it as TIFF"},
    Format{"SIMPLE  =", nullptr,
           "a FITS file; load it with astropy, and save the array with numpy.save"},
    Format{"0       ", nullptr,
           "an EDF recording; load it with MNE, and save the array with numpy.save"},
    Format{"\xff"
           "BIOSEMI",
           nullptr, "a BDF recording; load it with MNE, and save the array with numpy.save"},
    Format{"ENVI", nullptr, "an ENVI header; convert its image with `gdal_translate -of GTiff`"},
    Format{"\xff\xfe", nullptr, "UTF-16 text; save it as UTF-8"},
    Format{"\xfe\xff", nullptr, "UTF-16 text; save it as UTF-8"}};

bool is_text(std::string_view start) {
  return std::all_of(start.begin(), start.end(),
                     [](unsigned char c) { return c >= ' ' || std::isspace(c) != 0 || c == 0x1a; });
}

}  // namespace

std::string read_bytes(const std::string& path, Index most) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return {};
  std::string bytes(std::min<std::uintmax_t>(std::filesystem::file_size(path), most), '\0');
  std::ifstream file(path, std::ios::binary);
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

Handle open_input_file(const std::string& path) {
  const std::string start = read_bytes(path, 4096);
  file_access();
  if (start.empty() || H5Fis_hdf5(path.c_str()) > 0) return open_for_reading(path);
  // A table of numbers may begin like an EDF header, but that has no line ends.
  const bool has_lines = is_text(start) && start.find_first_of("\r\n") < 256;
  for (const Format& format : formats) {
    if (!start.starts_with(format.signature) || (has_lines && format.signature[0] == '0')) continue;
    if (format.open != nullptr) return format.open(path);
    throw InputError(fmt::format("{}: this is {}", path, format.advice));
  }
  if (is_text(start)) return open_text(path);
  throw InputError(
      path + ": not an HDF5 file, nor .npy, text, WAV or TIFF; convert it, for instance with h5py");
}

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

Handle file_in_memory(const std::string& name) {
  static std::atomic<int> serial = 0;
  const Handle access = file_access();
  H5Pset_fapl_core(access, 1 << 20, false);
  const std::string unique = fmt::format("{} (in memory, {})", name, ++serial);
  return Handle(check(H5Fcreate(unique.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access),
                      "hold " + name + " in memory"));
}

Handle file_in_memory(const std::string& name, const SmallArray& array) {
  Handle file = file_in_memory(name);
  const hid_t type = native_type(array.precision);
  const Handle dataset = create_dataset(file, "/x", type, array.shape);
  if (!array.bytes.empty())
    check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes.data()),
          "hold " + name + " in memory");
  if (!array.axes.empty()) write_attribute(dataset, "axes", array.axes);
  if (!array.channel_names.empty()) write_dataset(file, "/channel_names", array.channel_names);
  return file;
}

}  // namespace orthant::io
