#pragma once

#include <hdf5.h>

#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/json.hpp"
#include "base/shape.hpp"

/// A thin layer over the HDF5 C library.
namespace orthant::io {

/// The parallel library is not thread-safe, so every way into this folder takes this lock. It is
/// not held while other threads are waited for.
std::unique_lock<std::recursive_mutex> lock_hdf5();

/// Owns an HDF5 identifier of any kind; may hold an invalid one.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    const auto lock = lock_hdf5();
    if (valid()) H5Idec_ref(id_);
  }

  bool valid() const { return id_ >= 0; }
  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// The innermost cause of the last failed call.
std::string last_error();
/// Throws `Error` if an HDF5 call failed.
hid_t check(hid_t status, const std::string& action);

/// Calls one of the functions that first tell a name's length.
template <class Getter>
std::string read_name(const Getter& get, hid_t object) {
  std::string name(std::max<ssize_t>(get(object, nullptr, 0), 0), '\0');
  get(object, name.data(), name.size() + 1);
  return name;
}

/// File access that takes no lock and prints no error stack.
Handle file_access();
/// Throws `InputError` with the cause.
Handle open_for_reading(const std::string& path);
bool exists(hid_t location, const std::string& path);
std::string name_of(hid_t object);
/// Of a group's links, in the order of their names.
std::string link_name(hid_t group, hsize_t number);

Shape shape_of(hid_t dataset);
Handle make_space(const Shape& shape);
/// The dataset's space with a box selected.
Handle select_box(hid_t dataset, const Box& box);
/// The name that an object's file was opened under.
std::string file_of(hid_t object);
/// The kind and size of a numeric type, whatever they are.
ValueType stored_value_type(hid_t type);
/// For float32, float64 and bytes.
hid_t native_type(ValueType type);

/// Attributes read as empty when absent or of another kind.
std::vector<std::string> read_texts(hid_t object, const std::string& attribute);
std::optional<std::string> read_text(hid_t object, const std::string& attribute);
std::optional<double> read_number(hid_t object, const std::string& attribute);
/// Numbers, texts and lists of texts; others are left out.
Json read_attributes(hid_t object);
/// Replaces any of the same names.
void write_attributes(hid_t object, const Json& attributes);

/// Small datasets, whole. A vector reads as one column. Throws `InputError`.
Table read_table(hid_t location, const std::string& path);
/// Empty if it holds no text.
std::vector<std::string> read_text_dataset(hid_t location, const std::string& path);
/// Creates a dataset and the groups above it.
Handle create_dataset(hid_t location, const std::string& path, hid_t type, const Shape& shape,
                      hid_t creation = H5P_DEFAULT);
void write_text_dataset(hid_t location, const std::string& path,
                        const std::vector<std::string>& texts);

}  // namespace orthant::io
