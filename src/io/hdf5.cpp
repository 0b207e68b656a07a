#include "io/hdf5.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <functional>
#include <numeric>
#include <orthant/error.hpp>
#include <system_error>

namespace orthant::io {
namespace {

Handle open_attribute(hid_t object, const std::string& name) {
  return Handle(H5Aexists(object, name.c_str()) > 0 ? H5Aopen(object, name.c_str(), H5P_DEFAULT)
                                                    : H5I_INVALID_HID);
}

void write_values(hid_t object, const std::string& name, hid_t type, const Shape& shape,
                  const void* values) {
  const std::string action = "write the attribute " + name;
  const Handle attribute(check(
      H5Acreate2(object, name.c_str(), type, make_space(shape), H5P_DEFAULT, H5P_DEFAULT), action));
  if (element_count(shape) > 0) check(H5Awrite(attribute, type, values), action);
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

void write_array(hid_t location, const std::string& path, hid_t type, const Shape& shape,
                 const void* values) {
  const Handle dataset = create_dataset(location, path, type, shape);
  if (element_count(shape) > 0)
    check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), "write " + path);
}

std::vector<std::string> read_strings(hid_t type, hid_t space,
                                      const std::function<herr_t(void*)>& read) {
  const auto count = H5Sget_simple_extent_npoints(space);
  if (H5Tget_class(type) != H5T_STRING || count <= 0) return {};
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(count);
    if (read(pointers.data()) < 0) return {};
    for (char* pointer : pointers) {
      texts.emplace_back(pointer != nullptr ? pointer : "");
      H5free_memory(pointer);
    }
  } else {
    const std::size_t width = H5Tget_size(type);
    std::vector<char> characters(count * width);
    if (read(characters.data()) < 0) return {};
    for (std::size_t at = 0; at < characters.size(); at += width)
      texts.emplace_back(&characters[at], strnlen(&characters[at], width));
  }
  return texts;
}

template <class Getter>
std::string read_name(const Getter& get, hid_t object) {
  std::string name(std::max<ssize_t>(get(object, nullptr, 0), 0), '\0');
  get(object, name.data(), name.size() + 1);
  return name;
}

}  // namespace

Index element_count(std::span<const Index> shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

std::string describe(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, " x "));
}

std::unique_lock<std::mutex> lock_hdf5() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

std::string last_error() {
  std::string cause = "unknown cause";
  const auto keep = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep, &cause);
  // System errors come inside a dump of the call's arguments.
  const std::string marker = "error message = '";
  if (const auto at = cause.find(marker); at != std::string::npos) {
    cause.erase(0, at + marker.size());
    cause.resize(std::min(cause.find('\''), cause.size()));
  }
  return cause;
}

hid_t check(hid_t status, const std::string& action) {
  if (status < 0) throw Error(fmt::format("cannot {}: {}", action, last_error()));
  return status;
}

Handle file_access() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);
  // Reading ahead would only waste most of each strided read.
  H5Pset_sieve_buf_size(access, 4096);
  return access;
}

Handle open_for_reading(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0)
    throw InputError(fmt::format("{}: {}; check the path, and that every node can read it", path,
                                 std::generic_category().message(errno)));
  if (!std::filesystem::is_regular_file(path))
    throw InputError(path + ": not a regular file; name an HDF5 file");
  if (std::filesystem::file_size(path) == 0)
    throw InputError(path + ": the file is empty; copy or write it again");
  const Handle properties = file_access();
  Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, properties));
  if (file.valid()) return file;
  const std::string cause = last_error();
  if (H5Fis_hdf5(path.c_str()) <= 0)
    throw InputError(path + ": not an HDF5 file; convert it, for instance with h5py");
  if (cause.find("truncated") != std::string::npos)
    throw InputError(fmt::format("{}: the file is truncated at {} bytes; copy or write it again",
                                 path, std::filesystem::file_size(path)));
  throw InputError(
      fmt::format("{}: damaged, or still being written ({}); copy or write it again", path, cause));
}

bool exists(hid_t location, const std::string& path) {
  return Handle(H5Oopen(location, path.c_str(), H5P_DEFAULT)).valid();
}

std::string name_of(hid_t object) { return read_name(H5Iget_name, object); }

Shape shape_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> extents(std::max(H5Sget_simple_extent_ndims(space), 0));
  H5Sget_simple_extent_dims(space, extents.data(), nullptr);
  return {extents.begin(), extents.end()};
}

Handle make_space(const Shape& shape) {
  if (shape.empty()) return Handle(H5Screate(H5S_SCALAR));
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return Handle(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
}

hid_t native_type(Precision precision) {
  return precision == Precision::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

std::vector<std::string> read_texts(hid_t object, const std::string& attribute) {
  const Handle source = open_attribute(object, attribute);
  if (!source.valid()) return {};
  const Handle type(H5Aget_type(source));
  return read_strings(type, Handle(H5Aget_space(source)),
                      [&](void* to) { return H5Aread(source, type, to); });
}

std::vector<std::string> read_text_dataset(hid_t location, const std::string& path) {
  const Handle source(H5Dopen2(location, path.c_str(), H5P_DEFAULT));
  const Handle type(H5Dget_type(source));
  return read_strings(type, Handle(H5Dget_space(source)), [&](void* to) {
    return H5Dread(source, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to);
  });
}

std::optional<std::string> read_text(hid_t object, const std::string& attribute) {
  const std::vector<std::string> texts = read_texts(object, attribute);
  return texts.size() == 1 ? std::optional(texts[0]) : std::nullopt;
}

std::optional<double> read_number(hid_t object, const std::string& attribute) {
  const Handle source = open_attribute(object, attribute);
  double number = 0;
  if (!source.valid() || H5Sget_simple_extent_npoints(Handle(H5Aget_space(source))) != 1 ||
      H5Aread(source, H5T_NATIVE_DOUBLE, &number) < 0)
    return std::nullopt;
  return number;
}

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  const auto collect = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/,
                          void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names);
  return names;
}

void write_attribute(hid_t object, const std::string& name, const std::string& text) {
  const char* pointer = text.c_str();
  write_values(object, name, text_type(), {}, &pointer);
}

void write_attribute(hid_t object, const std::string& name, const std::vector<std::string>& texts) {
  write_values(object, name, text_type(), {std::ssize(texts)}, pointers_to(texts).data());
}

void write_attribute(hid_t object, const std::string& name, double number) {
  write_values(object, name, H5T_NATIVE_DOUBLE, {}, &number);
}

void write_attribute(hid_t object, const std::string& name, std::int64_t number) {
  write_values(object, name, H5T_NATIVE_INT64, {}, &number);
}

Table read_table(hid_t location, const std::string& path) {
  const std::string place = read_name(H5Fget_name, location) + ":" + path;
  const Handle dataset(H5Dopen2(location, path.c_str(), H5P_DEFAULT));
  if (!dataset.valid())
    throw InputError(place + ": no such dataset; `orthant info` lists what the file holds");
  const Shape shape = shape_of(dataset);
  if (shape.empty() || shape.size() > 2 || std::max(shape.front(), shape.back()) > 1 << 28 ||
      element_count(shape) > 1 << 28)
    throw InputError(fmt::format("{}: expected a small matrix, not {}", place, describe(shape)));
  Table table{shape[0], shape.size() == 2 ? shape[1] : 1,
              std::vector<double>(element_count(shape))};
  if (!table.values.empty() &&
      H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, table.values.data()) < 0)
    throw InputError(fmt::format("{}: cannot be read as numbers: {}", place, last_error()));
  return table;
}

Handle create_dataset(hid_t location, const std::string& path, hid_t type, const Shape& shape,
                      hid_t creation) {
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(links, 1);
  return Handle(check(
      H5Dcreate2(location, path.c_str(), type, make_space(shape), links, creation, H5P_DEFAULT),
      "create " + path));
}

void write_dataset(hid_t location, const std::string& path, const Table& table) {
  write_array(location, path, H5T_NATIVE_DOUBLE, {table.rows, table.columns}, table.values.data());
}

void write_dataset(hid_t location, const std::string& path, std::span<const double> values) {
  write_array(location, path, H5T_NATIVE_DOUBLE, {std::ssize(values)}, values.data());
}

void write_dataset(hid_t location, const std::string& path, std::span<const double> values,
                   const Shape& shape) {
  write_array(location, path, H5T_NATIVE_DOUBLE, shape, values.data());
}

void write_dataset(hid_t location, const std::string& path, std::span<const std::uint8_t> values) {
  write_array(location, path, H5T_NATIVE_UINT8, {std::ssize(values)}, values.data());
}

void write_dataset(hid_t location, const std::string& path, const std::vector<std::string>& texts) {
  write_array(location, path, text_type(), {std::ssize(texts)}, pointers_to(texts).data());
}

}  // namespace orthant::io
