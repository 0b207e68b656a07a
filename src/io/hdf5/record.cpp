#include "io/hdf5/record.hpp"

#include <fmt/format.h>

#include "io/container.hpp"
#include "io/hdf5/catalog.hpp"

namespace orthant::io {

std::vector<Entry> Hdf5Record::entries() const {
  const auto lock = lock_hdf5();
  return list_datasets(file_);
}

std::string Hdf5Record::read_bytes(const std::string& path) const {
  const auto lock = lock_hdf5();

  const Handle dataset(H5Dopen2(file_, path.c_str(), H5P_DEFAULT));
  const Index size = dataset.valid() ? element_count(shape_of(dataset)) : 0;
  if (size < 1 || std::cmp_greater(size, H5Dget_storage_size(dataset)))
    throw InputError(path + " is cut short");
  std::string bytes(size, '\0');
  if (H5Dread(dataset, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()) < 0)
    throw InputError(fmt::format("{} cannot be read: {}", path, last_error()));
  return bytes;
}

Json Hdf5Record::attributes(const std::string& path) const {
  const auto lock = lock_hdf5();
  return read_attributes(Handle(H5Oopen(file_, path.c_str(), H5P_DEFAULT)));
}

void Hdf5Record::write_values(const std::string& path, ValueType type, const Shape& shape,
                              const void* values) {
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  if (has_checksums_) {
    std::vector<hsize_t> chunk(shape.begin(), shape.end());
    chunk[0] = std::min<hsize_t>(chunk[0], 1 << 24);
    H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
    H5Pset_fletcher32(creation);
  }
  const Handle dataset = create_dataset(file_, path, native_type(type), shape, creation);
  if (element_count(shape) > 0)
    check(H5Dwrite(dataset, native_type(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, values),
          "write " + path);
}

void Hdf5Record::add_attributes(const std::string& path, const Json& attributes) {
  const Handle object(
      check(has(path) ? H5Oopen(file_, path.c_str(), H5P_DEFAULT)
                      : H5Gcreate2(file_, path.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
            "create " + path));
  write_attributes(object, attributes);
}

std::unique_ptr<const Record> open_record(const std::string& path) {
  const auto lock = lock_hdf5();
  return std::make_unique<Hdf5Record>(open_for_reading(path), path);
}

std::string image_of(const std::function<void(Record&)>& write) {
  const auto lock = lock_hdf5();
  static int serial = 0;
  const Handle access = file_access();
  H5Pset_fapl_core(access, 1 << 20, false);
  const std::string unique = fmt::format("(in memory, {})", ++serial);
  Hdf5Record record(
      Handle(check(H5Fcreate(unique.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), "write it")),
      unique, true);
  write(record);
  check(H5Fflush(record.file(), H5F_SCOPE_GLOBAL), "write it");
  std::string image(check(H5Fget_file_image(record.file(), nullptr, 0), "write it"), '\0');
  check(H5Fget_file_image(record.file(), image.data(), image.size()), "write it");
  return image;
}

}  // namespace orthant::io
