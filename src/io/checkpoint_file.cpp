#include "io/checkpoint_file.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <orthant/error.hpp>

#include "io/bytes.hpp"
#include "io/catalog.hpp"
#include "io/memory_file.hpp"
#include "kernels/kernel.hpp"

namespace orthant::io {
namespace {

/// Differs wherever the position's layout or the arithmetic might.
const std::string& program_identity() {
  static const std::string identity =
      fmt::format("{} {} {:016x}", ORTHANT_VERSION, kernels::instruction_set(),
                  std::hash<std::string>()(read_bytes("/proc/self/exe", Index{1} << 30)));
  return identity;
}

/// With a checksum, which reading verifies.
void write_checked(hid_t file, const std::string& path, hid_t type, const Shape& shape,
                   const void* values) {
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  std::vector<hsize_t> chunk(shape.begin(), shape.end());
  chunk[0] = std::min<hsize_t>(chunk[0], 1 << 24);
  H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
  H5Pset_fletcher32(creation);
  check(H5Dwrite(create_dataset(file, path, type, shape, creation), type, H5S_ALL, H5S_ALL,
                 H5P_DEFAULT, values),
        "write " + path);
}

std::string image_of(const pipeline::Checkpoint& checkpoint) {
  const Handle file = file_in_memory("the checkpoint");
  write_attribute(file, "checkpoint_version", checkpoint_version);
  write_attribute(file, "program", program_identity());
  write_attribute(file, "seconds", checkpoint.seconds);
  write_attribute(file, "least_seconds", checkpoint.least_seconds);
  {
    const Handle settings(H5Gcreate2(file, "settings", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    for (const auto& [name, value] : checkpoint.settings) write_attribute(settings, name, value);
  }
  for (const auto& [name, values] : checkpoint.surveys)
    write_checked(file, "/surveys/" + name, H5T_NATIVE_DOUBLE, {std::ssize(values)}, values.data());
  if (const auto& mixing = checkpoint.estimate)
    write_checked(file, "/mixing", H5T_NATIVE_DOUBLE, {mixing->rows, mixing->columns},
                  mixing->values.data());
  parallel::Archive archive;
  pipeline::Position position = *checkpoint.position;
  archive(position);
  const std::vector<std::byte> bytes = std::move(archive).message();
  write_checked(file, "/position", H5T_NATIVE_UINT8, {std::ssize(bytes)}, bytes.data());

  check(H5Fflush(file, H5F_SCOPE_GLOBAL), "write it");
  std::string image(check(H5Fget_file_image(file, nullptr, 0), "write it"), '\0');
  check(H5Fget_file_image(file, image.data(), image.size()), "write it");
  return image;
}

pipeline::Checkpoint read_parts(hid_t file) {
  pipeline::Checkpoint checkpoint{.position = std::nullopt,
                                  .seconds = read_number(file, "seconds").value_or(0),
                                  .least_seconds = read_number(file, "least_seconds").value_or(0)};
  const Handle settings(check(H5Gopen2(file, "settings", H5P_DEFAULT), "open /settings"));
  for (const std::string& name : attribute_names(settings))
    checkpoint.settings[name] = read_text(settings, name).value_or("");
  for (const Entry& entry : list_datasets(file))
    if (constexpr std::string_view group = "/surveys/"; entry.path.starts_with(group))
      checkpoint.surveys[entry.path.substr(group.size())] = read_table(file, entry.path).values;
  if (exists(file, "/mixing")) checkpoint.estimate = read_table(file, "/mixing");
  if (read_text(file, "program") != program_identity()) return checkpoint;

  const Handle position(check(H5Dopen2(file, "position", H5P_DEFAULT), "open /position"));
  const Index size = element_count(shape_of(position));
  if (size < 1 || std::cmp_greater(size, H5Dget_storage_size(position)))
    throw Error("/position is cut short");
  std::vector<std::byte> bytes(size);
  check(H5Dread(position, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()),
        "read /position");
  parallel::Archive(std::move(bytes))(checkpoint.position.emplace());
  return checkpoint;
}

Handle open_if_hdf5(const std::string& path) {
  const Handle access = file_access();
  std::error_code ignored;
  return Handle(std::filesystem::is_regular_file(path, ignored)
                    ? H5Fopen(path.c_str(), H5F_ACC_RDONLY, access)
                    : H5I_INVALID_HID);
}

}  // namespace

std::string draft_of(const std::string& path) { return path + ".partial"; }

bool is_checkpoint(const std::string& path) {
  const Handle file = open_if_hdf5(path);
  return file.valid() && read_number(file, "checkpoint_version");
}

pipeline::Checkpoint read_checkpoint(const std::string& path) {
  if (!is_checkpoint(path))
    throw InputError(path +
                     ": not a checkpoint, or a damaged one; delete it to start afresh, or name "
                     "another file with --checkpoint");
  const Handle file = open_if_hdf5(path);
  if (const double version = *read_number(file, "checkpoint_version"); version > checkpoint_version)
    throw InputError(fmt::format(
        "{}: has format version {}, and this program reads up to {}; use a newer orthant", path,
        version, checkpoint_version));
  try {
    return read_parts(file);
  } catch (const Error& error) {
    throw InputError(fmt::format("{}: the checkpoint is damaged ({}); delete it to start afresh",
                                 path, error.what()));
  }
}

void write_checkpoint(const std::string& path, const pipeline::Checkpoint& checkpoint) {
  try {
    write_bytes(draft_of(path), image_of(checkpoint));
    std::filesystem::rename(draft_of(path), path);
  } catch (const std::exception& error) {
    std::error_code ignored;
    std::filesystem::remove(draft_of(path), ignored);
    throw Error(
        fmt::format("{}: {}; free some space, or choose another --checkpoint", path, error.what()));
  }
}

void remove_checkpoint(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove(draft_of(path), ignored);
  std::filesystem::remove(path, ignored);
}

}  // namespace orthant::io
