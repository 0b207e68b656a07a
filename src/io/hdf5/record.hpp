#pragma once

#include "base/record.hpp"
#include "io/hdf5/library.hpp"

namespace orthant::io {

class Hdf5Record : public Record {
 public:
  /// @param has_checksums Whether datasets get one, which reading verifies.
  explicit Hdf5Record(Handle file, std::string name, bool has_checksums = false)
      : file_(std::move(file)), name_(std::move(name)), has_checksums_(has_checksums) {}

  hid_t file() const { return file_; }
  /// Throws `Error`.
  void close() { check(H5Fclose(file_.release()), "write it"); }

  std::string name() const override { return name_; }
  bool has(const std::string& path) const override {
    const auto lock = lock_hdf5();
    return exists(file_, path);
  }
  std::vector<Entry> entries() const override;
  Table read(const std::string& path) const override {
    const auto lock = lock_hdf5();
    return read_table(file_, path);
  }
  std::vector<std::string> read_texts(const std::string& path) const override {
    const auto lock = lock_hdf5();
    return read_text_dataset(file_, path);
  }
  std::string read_bytes(const std::string& path) const override;
  Json attributes(const std::string& path) const override;

  void write_values(const std::string& path, ValueType type, const Shape& shape,
                    const void* values) override;
  void write_texts(const std::string& path, const std::vector<std::string>& texts) override {
    write_text_dataset(file_, path, texts);
  }
  void add_attributes(const std::string& path, const Json& attributes) override;

 private:
  Handle file_;
  std::string name_;
  bool has_checksums_;
};

}  // namespace orthant::io
