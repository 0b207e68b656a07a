#include "io/hdf5/library.hpp"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <functional>
#include <orthant/error.hpp>

#include "base/files.hpp"
#include "io/array.hpp"
#include "io/container.hpp"

namespace orthant::io {
namespace {

Handle open_attribute(hid_t object, const std::string& name) {
  return Handle(H5Aexists(object, name.c_str()) > 0 ? H5Aopen(object, name.c_str(), H5P_DEFAULT)
                                                    : H5I_INVALID_HID);
}

void write_values(hid_t object, const std::string& name, hid_t type, const Shape& shape,
                  const void* values) {
  const std::string action = "write the attribute " + name;
  if (H5Aexists(object, name.c_str()) > 0) H5Adelete(object, name.c_str());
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

}  // namespace

void start_hdf5() {
  // HDF5's clean-up crashes after a file failed to close, and there is nothing for it to do. It is
  // skipped only if the library starts before MPI does.
  H5dont_atexit();
  H5open();
}

void require_hdf5(const std::string& /*place*/) {}

bool is_hdf5(const std::string& path) {
  const auto lock = lock_hdf5();

  file_access();
  return H5Fis_hdf5(path.c_str()) > 0;
}

std::unique_lock<std::recursive_mutex> lock_hdf5() {
  static std::recursive_mutex mutex;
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
  require_file(path);
  const Handle properties = file_access();
  Handle file(H5Fopen(absolute_path(path).c_str(), H5F_ACC_RDONLY, properties));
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

std::string link_name(hid_t group, hsize_t number) {
  return read_name(
      [number](hid_t own, char* name, std::size_t size) {
        return H5Lget_name_by_idx(own, ".", H5_INDEX_NAME, H5_ITER_INC, number, name, size,
                                  H5P_DEFAULT);
      },
      group);
}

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

Handle select_box(hid_t dataset, const Box& box) {
  Handle space(H5Dget_space(dataset));
  const std::vector<hsize_t> first(box.start.begin(), box.start.end());
  const std::vector<hsize_t> count(box.extent.begin(), box.extent.end());
  H5Sselect_hyperslab(space, H5S_SELECT_SET, first.data(), nullptr, count.data(), nullptr);
  return space;
}

std::string file_of(hid_t object) { return read_name(H5Fget_name, object); }

ValueType stored_value_type(hid_t type) {
  using enum ValueType::Kind;
  return {H5Tget_class(type) == H5T_FLOAT     ? floating
          : H5Tget_sign(type) == H5T_SGN_NONE ? unsigned_integer
                                              : signed_integer,
          static_cast<Index>(H5Tget_size(type))};
}

hid_t native_type(ValueType type) {
  return type == value_type_of<float>    ? H5T_NATIVE_FLOAT
         : type == value_type_of<double> ? H5T_NATIVE_DOUBLE
                                         : H5T_NATIVE_UINT8;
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

Json read_attributes(hid_t object) {
  Json all = Json::object();
  for (const std::string& name : attribute_names(object)) {
    const Handle source = open_attribute(object, name);
    const H5T_class_t kind = H5Tget_class(Handle(H5Aget_type(source)));
    const std::optional<double> number = read_number(object, name);
    if (std::int64_t whole = 0;
        number && kind == H5T_INTEGER && H5Aread(source, H5T_NATIVE_INT64, &whole) >= 0) {
      all[name] = whole;
    } else if (number) {
      all[name] = *number;
    } else if (kind == H5T_STRING) {
      const std::vector<std::string> texts = read_texts(object, name);
      const bool is_scalar =
          texts.size() == 1 && H5Sget_simple_extent_ndims(Handle(H5Aget_space(source))) == 0;
      all[name] = is_scalar ? Json(texts[0]) : Json(texts);
    }
  }
  return all;
}

void write_attributes(hid_t object, const Json& attributes) {
  for (const auto& [name, value] : attributes.items()) {
    if (value.is_string() || value.is_array()) {
      const auto texts =
          (value.is_array() ? value : Json::array({value})).get<std::vector<std::string>>();
      write_values(object, name, text_type(), value.is_array() ? Shape{std::ssize(texts)} : Shape(),
                   pointers_to(texts).data());
    } else if (value.is_number_float()) {
      write_values(object, name, H5T_NATIVE_DOUBLE, {}, value.get_ptr<const double*>());
    } else {
      const std::int64_t whole = value.is_boolean() ? Index{value.get<bool>()} : value.get<Index>();
      write_values(object, name, H5T_NATIVE_INT64, {}, &whole);
    }
  }
}

Table read_table(hid_t location, const std::string& path) {
  const std::string place = file_of(location) + ":" + path;
  const Handle dataset(H5Dopen2(location, path.c_str(), H5P_DEFAULT));
  if (!dataset.valid())
    throw InputError(place + ": no such dataset; `orthant info` lists what the file holds");
  Table table = table_for(shape_of(dataset), place);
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

void write_text_dataset(hid_t location, const std::string& path,
                        const std::vector<std::string>& texts) {
  const Handle type = text_type();
  check(H5Dwrite(create_dataset(location, path, type, {std::ssize(texts)}), type, H5S_ALL, H5S_ALL,
                 H5P_DEFAULT, pointers_to(texts).data()),
        "write " + path);
}

}  // namespace orthant::io
