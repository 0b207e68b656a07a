#pragma once

#include <orthant/array.hpp>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace orthant {

/// One dataset of a file.
struct Entry {
  std::string path;
  Shape shape;
  std::string type;  ///< "float32", "uint16", "text", ...
  bool is_numeric = false;
};

/// The small parts of a result or a checkpoint, by path: datasets, and the attributes of groups.
/// Reading throws `InputError`, and writing `Error`.
class Record {
 public:
  virtual ~Record() = default;

  /// For messages.
  virtual std::string name() const = 0;
  virtual bool has(const std::string& path) const = 0;
  virtual std::vector<Entry> entries() const = 0;
  /// A vector reads as one column.
  virtual Table read(const std::string& path) const = 0;
  /// Empty if it holds no text.
  virtual std::vector<std::string> read_texts(const std::string& path) const = 0;
  virtual std::string read_bytes(const std::string& path) const = 0;
  /// Numbers, texts and lists of texts; others are left out.
  virtual Json attributes(const std::string& path) const = 0;

  virtual void write_values(const std::string& path, ValueType type, const Shape& shape,
                            const void* values) = 0;
  virtual void write_texts(const std::string& path, const std::vector<std::string>& texts) = 0;
  /// Creates a group if there is nothing at the path.
  virtual void add_attributes(const std::string& path, const Json& attributes) = 0;

  void write(const std::string& path, const Table& table) {
    write_values(path, value_type_of<double>, {table.rows, table.columns}, table.values.data());
  }
  template <class T>
  void write(const std::string& path, const std::vector<T>& values) {
    write_values(path, value_type_of<T>, {std::ssize(values)}, values.data());
  }
  /// A dataset that must hold finite numbers in this shape.
  Table read_finite(const std::string& path, Index rows, Index columns) const;
};

/// An attribute, if it is there and of this kind.
template <class T>
std::optional<T> attribute(const Json& attributes, const std::string& name) {
  try {
    return attributes.at(name).get<T>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace orthant
