#pragma once

#include <hdf5.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <orthant/options.hpp>
#include <orthant/table.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

/// A thin layer over the HDF5 C library.
namespace orthant::io {

using Shape = std::vector<Index>;
Index element_count(std::span<const Index> shape);
/// "252 x 252 x 9"
std::string describe(const Shape& shape);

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
    if (valid()) H5Idec_ref(id_);
  }

  bool valid() const { return id_ >= 0; }
  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// Held around HDF5 calls that threads make: the parallel library is not thread-safe.
std::unique_lock<std::mutex> lock_hdf5();

/// The innermost cause of the last failed call.
std::string last_error();
/// Throws `Error` if an HDF5 call failed.
hid_t check(hid_t status, const std::string& action);

/// File access that takes no lock and prints no error stack.
Handle file_access();
/// Throws `InputError` with the cause.
Handle open_for_reading(const std::string& path);
bool exists(hid_t location, const std::string& path);
std::string name_of(hid_t object);

Shape shape_of(hid_t dataset);
Handle make_space(const Shape& shape);
hid_t native_type(Precision precision);

/// Attributes read as empty when absent or of another kind.
std::vector<std::string> read_texts(hid_t object, const std::string& attribute);
std::optional<std::string> read_text(hid_t object, const std::string& attribute);
std::optional<double> read_number(hid_t object, const std::string& attribute);
std::vector<std::string> attribute_names(hid_t object);
void write_attribute(hid_t object, const std::string& name, const std::string& text);
void write_attribute(hid_t object, const std::string& name, const std::vector<std::string>& texts);
void write_attribute(hid_t object, const std::string& name, double number);
void write_attribute(hid_t object, const std::string& name, std::int64_t number);

/// Small datasets, whole. A vector reads as one column. Throws `InputError`.
Table read_table(hid_t location, const std::string& path);
/// Empty if it holds no text.
std::vector<std::string> read_text_dataset(hid_t location, const std::string& path);
/// Creates a dataset and the groups above it.
Handle create_dataset(hid_t location, const std::string& path, hid_t type, const Shape& shape,
                      hid_t creation = H5P_DEFAULT);
void write_dataset(hid_t location, const std::string& path, const Table& table);
void write_dataset(hid_t location, const std::string& path, std::span<const double> values);
void write_dataset(hid_t location, const std::string& path, std::span<const double> values,
                   const Shape& shape);
void write_dataset(hid_t location, const std::string& path, std::span<const std::uint8_t> values);

void write_dataset(hid_t location, const std::string& path, const std::vector<std::string>& texts);

}  // namespace orthant::io
