// The list of input formats.

#include "io/formats.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <orthant/config.hpp>

#include "base/files.hpp"
#include "io/array.hpp"
#include "io/container.hpp"
#include "io/decoding.hpp"

namespace orthant {
namespace io {

using Opener = std::shared_ptr<Array>(const std::string& path);

// Each is in a file of its own, in formats/.
// NOLINTNEXTLINE(readability-redundant-declaration): only where a folder is one unit.
Opener open_npy, open_sound, open_text, open_tiff;

namespace {

using namespace std::string_view_literals;

struct Format {
  const char* name;
  std::vector<std::string_view> signatures;
  /// Null if this build lacks it.
  Opener* open;
};

const std::vector<Format>& formats() {
  static const std::vector<Format> all{
      {".npy", {"\x93NUMPY"}, open_npy},
      {"WAV", {"RIFF", "RF64"}, ORTHANT_WITH_SOUND ? open_sound : nullptr},
      {"FLAC", {"fLaC"}, ORTHANT_WITH_SOUND ? open_sound : nullptr},
      {"TIFF",
       {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
       ORTHANT_WITH_TIFF ? open_tiff : nullptr}};
  return all;
}

/// Formats that are only recognised: each one's signature, and what it is and how to convert it.
constexpr std::pair<std::string_view, const char*> foreign_formats[]{
    {"MATLAB 5.0", "a MATLAB file older than v7.3; load it, and save it with -v7.3"},
    {"CDF\x01", "a NetCDF-3 file; convert it with `nccopy -k nc4`"},
    {"CDF\x02", "a NetCDF-3 file; convert it with `nccopy -k nc4`"},
    {"\x0e\x03\x13\x01", "an HDF4 file; convert it with h4toh5"},
    {"PK\x03\x04",
     "a zip archive, as .npz and .xlsx files are; unzip the .npy, or save the sheet as CSV"},
    {"\x1f\x8b", "a gzip file, as .RData files are too; gunzip it, or export it as CSV"},
    {"\x89PNG", "a PNG picture; save it as TIFF"},
    {"\xff\xd8\xff", "a JPEG picture; save it as TIFF"},
    {"SIMPLE  =", "a FITS file; load it with astropy, and save the array with numpy.save"},
    {"0       ", "an EDF recording; load it with MNE, and save the array with numpy.save"},
    {"\xff"
     "BIOSEMI",
     "a BDF recording; load it with MNE, and save the array with numpy.save"},
    {"ENVI", "an ENVI header; convert its image with `gdal_translate -of GTiff`"},
    {"\xff\xfe", "UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", "UTF-16 text; save it as UTF-8"}};

bool is_text(std::string_view start) {
  return std::all_of(start.begin(), start.end(),
                     [](unsigned char c) { return c >= ' ' || std::isspace(c) != 0 || c == 0x1a; });
}

/// For a file that is not HDF5.
Opener* opener_for(const std::string& path) {
  const std::string start = read_bytes(path, 4096);
  for (const Format& format : formats()) {
    if (std::ranges::none_of(format.signatures, [&](auto mark) { return start.starts_with(mark); }))
      continue;
    if (format.open != nullptr) return format.open;
    throw InputError(fmt::format(
        "{}: this build does not read {}; convert the file, or build with it", path, format.name));
  }
  // A table of numbers may begin like an EDF header, but that has no line ends.
  const bool has_lines = is_text(start) && start.find_first_of("\r\n") < 256;
  if (start.starts_with("ENVI ASCII")) return open_text;
  for (const auto& [signature, words] : foreign_formats)
    if (start.starts_with(signature) && !(has_lines && signature[0] == '0'))
      throw InputError(fmt::format("{}: this is {}", path, words));
  if (is_text(start)) return open_text;
  throw InputError(fmt::format(
      "{}: not an HDF5 file, nor another that is read ({}); convert it, for instance with h5py",
      path, format_names()));
}

}  // namespace

Location Location::parse(const std::string& text) {
  std::error_code ignored;
  if (std::filesystem::exists(text, ignored)) return {text, std::nullopt};
  for (auto colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1))
    if (std::filesystem::exists(text.substr(0, colon), ignored))
      return {text.substr(0, colon), text.substr(colon + 1)};
  return {text.substr(0, text.rfind(":/")), std::nullopt};
}

void require_file(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0)
    throw InputError(fmt::format("{}: {}; check the path, and that every node can read it", path,
                                 error_text(errno)));
  if (!std::filesystem::is_regular_file(path))
    throw InputError(path + ": not a regular file; name a file of data");
  if (std::filesystem::file_size(path) == 0)
    throw InputError(path + ": the file is empty; copy or write it again");
}

std::shared_ptr<Array> open_array(const Location& location) {
  require_file(location.file);
  if (is_hdf5(location.file)) return open_dataset(location);
  if (const std::string dataset = location.dataset.value_or("x"); dataset != "x" && dataset != "/x")
    throw InputError(fmt::format("{}: holds one array, and no dataset {}; name the file alone",
                                 location.file, dataset));
  return opener_for(location.file)(location.file);
}

std::shared_ptr<Array> array_of(const Data& data) {
  if (!data.array && data.location.empty())
    throw InputError("an input is a null array or an empty name; give an array or a file");
  return data.array ? data.array : open_array(Location::parse(data.location));
}

Table read_matrix(const std::string& location, const std::string& usual) {
  const Location place = Location::parse(location);
  require_file(place.file);
  if (is_hdf5(place.file)) return open_record(place.file)->read(place.dataset.value_or(usual));
  return table_of(*open_array(place));
}

Table table_of(const Array& array) {
  const ArrayInfo& info = array.info();
  Table table = table_for(info.shape, info.name);
  std::vector<double> stored(table.values.size());
  array.read(whole(info.shape), stored.data());
  widen(stored.data(), info.type, std::ssize(stored), Precision::float64, table.values.data());
  return table;
}

}  // namespace io

std::shared_ptr<Array> open_array(const std::string& location) {
  return io::open_array(io::Location::parse(location));
}

std::string format_names() {
  std::string names = ORTHANT_WITH_HDF5 ? "HDF5, " : "";
  for (const io::Format& format : io::formats())
    if (format.open != nullptr) names += fmt::format("{}, ", format.name);
  return names + "or text";
}

}  // namespace orthant
