#include "io/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <orthant/error.hpp>

#include "io/bytes.hpp"

namespace orthant::io {

// Each is in a file of its own.
Handle open_npy(const std::string& path);
Handle open_sound(const std::string& path);
Handle open_text(const std::string& path);
Handle open_tiff(const std::string& path);

namespace {

using namespace std::string_view_literals;

struct Format {
  std::string_view signature;
  Handle (*open)(const std::string& path);
  /// Its name, once; or for a format that is only recognised, what it is and how to convert it.
  const char* words = nullptr;
};

constexpr std::array formats{
    Format{"\x93NUMPY", open_npy, ".npy"},
    Format{"RIFF", open_sound, "WAV"},
    Format{"RF64", open_sound},
    Format{"fLaC", open_sound, "FLAC"},
    Format{"II*\0"sv, open_tiff, "TIFF"},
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

Handle open_input_file(const std::string& path) {
  const std::string start = read_bytes(path, 4096);
  file_access();
  if (start.empty() || H5Fis_hdf5(path.c_str()) > 0) return open_for_reading(path);
  // A table of numbers may begin like an EDF header, but that has no line ends.
  const bool has_lines = is_text(start) && start.find_first_of("\r\n") < 256;
  for (const Format& format : formats) {
    if (!start.starts_with(format.signature) || (has_lines && format.signature[0] == '0')) continue;
    if (format.open != nullptr) return format.open(path);
    throw InputError(fmt::format("{}: this is {}", path, format.words));
  }
  if (is_text(start)) return open_text(path);
  throw InputError(fmt::format(
      "{}: not an HDF5 file, nor another that is read ({}); convert it, for instance with h5py",
      path, format_names()));
}

std::string format_names() {
  std::string names = "HDF5";
  for (const Format& format : formats)
    if (format.open != nullptr && format.words != nullptr)
      names += fmt::format(", {}", format.words);
  return names + " or text";
}

}  // namespace orthant::io
