#include "io/hdf5/dataset.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/files.hpp"
#include "io/container.hpp"
#include "io/hdf5/axes.hpp"
#include "io/hdf5/conventions.hpp"
#include "io/hdf5/storage.hpp"
#include "io/strided.hpp"

namespace orthant::io {

Hdf5Array::Hdf5Array(const Location& location)
    : file_(open_for_reading(location.file)),
      found_(find_dataset(file_, location)),
      dataset_(H5Dopen2(file_, found_.path.c_str(), H5P_DEFAULT)) {
  info_.file = absolute_path(location.file);
  info_.name = location.file + ":" + found_.path + (found_.field.empty() ? "" : "/" + found_.field);
  info_.shape = shape_of(dataset_);
  const Handle creation(H5Dget_create_plist(dataset_));
  if (H5Pget_layout(creation) == H5D_CHUNKED) {
    std::vector<hsize_t> chunk(info_.shape.size());
    H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
    info_.chunks.assign(chunk.begin(), chunk.end());
  }
  found_.field.empty() ? choose_type() : choose_field();
  require_readable(dataset_, info_.name);
  // Its sources' chunks are not known, so it gets room for any that are usual.
  if (H5Pget_layout(creation) == H5D_VIRTUAL) reopen_with_cache(1000, 48 << 20);
}

/// Values are read in their own type where they can be, as HDF5's conversions are slow.
void Hdf5Array::choose_type() {
  if (const Entry entry = describe_dataset(dataset_, found_.path); !entry.is_numeric)
    throw InputError(fmt::format("{}: holds {} values, not numbers; {}", info_.name, entry.type,
                                 entry.type == "compound" ? "add /FIELD to name one of its fields"
                                                          : "name another dataset"));
  const Handle stored(H5Dget_type(dataset_));
  constexpr std::size_t half_exponent_bias = 15;
  if (H5Tget_class(stored) != H5T_FLOAT) {
    memory_type_ = Handle(H5Tget_native_type(stored, H5T_DIR_ASCEND));
  } else if (H5Tget_size(stored) == 2 && H5Tget_ebias(stored) == half_exponent_bias) {
    memory_type_ = Handle(H5Tcopy(stored));
    H5Tset_order(memory_type_, H5Tget_order(H5T_NATIVE_FLOAT));
  } else {
    memory_type_ = Handle(H5Tcopy(H5Tget_size(stored) > 4 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT));
  }
  info_.type = stored_value_type(memory_type_);
  info_.axis_names = axis_names(dataset_);
  read_conventions(dataset_, info_);
}

void Hdf5Array::choose_field() {
  const Handle stored(H5Dget_type(dataset_));
  Handle member(H5Tget_member_type(stored, H5Tget_member_index(stored, found_.field.c_str())));
  std::vector<hsize_t> extents(H5Tget_class(member) == H5T_ARRAY ? H5Tget_array_ndims(member) : 0);
  Handle wanted(H5Tcopy(H5T_NATIVE_DOUBLE));
  if (!extents.empty()) {
    H5Tget_array_dims2(member, extents.data());
    wanted = Handle(H5Tarray_create2(H5T_NATIVE_DOUBLE, extents.size(), extents.data()));
    member = Handle(H5Tget_super(member));
  }
  if (const H5T_class_t kind = H5Tget_class(member);
      kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM)
    throw InputError(info_.name + ": the field is not numeric; name another");
  memory_type_ = Handle(H5Tcreate(H5T_COMPOUND, H5Tget_size(wanted)));
  H5Tinsert(memory_type_, found_.field.c_str(), 0, wanted);
  info_.type = value_type_of<double>;
  field_shape_.assign(extents.begin(), extents.end());
  info_.shape.insert(info_.shape.end(), extents.begin(), extents.end());
  if (!info_.chunks.empty())
    info_.chunks.insert(info_.chunks.end(), extents.begin(), extents.end());
}

void Hdf5Array::keep_chunks(Index count) {
  if (count == 0) return;
  const auto lock = lock_hdf5();

  const auto elements = std::span(info_.chunks).first(info_.chunks.size() - field_shape_.size());
  const auto bytes = static_cast<Index>(H5Tget_size(Handle(H5Dget_type(dataset_))));
  reopen_with_cache(count, 2 * count * element_count(elements) * bytes);
}

void Hdf5Array::reopen_with_cache(Index chunks, Index bytes) {
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_chunk_cache(access, std::min<Index>(32 * chunks + 1, 1'000'003), bytes, 0);
  dataset_ = {};  // an open dataset would keep its first cache
  dataset_ = Handle(check(H5Dopen2(file_, found_.path.c_str(), access), "open " + info_.name));
}

void Hdf5Array::read(const Box& box, void* values) const {
  // A field's own axes can only be read whole.
  const Index axes = std::ssize(box.start) - std::ssize(field_shape_);
  const Box records{{box.start.begin(), box.start.begin() + axes},
                    {box.extent.begin(), box.extent.begin() + axes}};
  Box wider = records;
  for (const Index length : field_shape_) wider = with_axis(wider, std::ssize(wider.start), length);
  std::vector<double> room(wider.extent == box.extent ? 0 : element_count(wider.extent));
  if (const auto lock = lock_hdf5();
      H5Dread(dataset_, memory_type_, make_space(records.extent), select_box(dataset_, records),
              H5P_DEFAULT, room.empty() ? values : room.data()) < 0)
    throw InputError(
        fmt::format("{}: the data is damaged or unreadable; copy the file again", info_.name));
  if (!room.empty()) copy_overlap(room.data(), wider, sizeof(double), values, box);
}

void Hdf5Array::for_each_label(const std::function<void(hid_t, const std::string&)>& body) const {
  if (!found_.field.empty()) return;
  constexpr hsize_t most_neighbours = 1000;
  const std::filesystem::path own = name_of(dataset_);
  const Handle group(H5Gopen2(dataset_, own.parent_path().c_str(), H5P_DEFAULT));
  H5G_info_t about{};
  H5Gget_info(group, &about);
  for (hsize_t i = 0; i < std::min(about.nlinks, most_neighbours); ++i) {
    const std::string path = own.parent_path() / link_name(group, i);
    const Handle other(H5Dopen2(dataset_, path.c_str(), H5P_DEFAULT));
    if (!other.valid() || path == own) continue;
    const Shape extents = shape_of(other);
    const bool is_band_edges = extents.size() == 2 && extents[1] == 2 && extents != info_.shape;
    if (extents.size() == 1 || is_band_edges) body(other, path);
  }
}

std::vector<std::string> Hdf5Array::channel_names(Index count) const {
  const auto lock = lock_hdf5();

  std::vector<std::string> names;
  for_each_label([&](hid_t other, const std::string& /*path*/) {
    if (names.empty() && shape_of(other) == Shape{count}) names = read_text_dataset(other, ".");
  });
  return names;
}

Coordinates Hdf5Array::axis_coordinates() const {
  const auto lock = lock_hdf5();

  return find_coordinates(*this);
}

std::vector<std::string> Hdf5Array::files() const {
  const auto lock = lock_hdf5();

  std::set<std::string> all;
  add_files_behind(file_, found_.path, all);
  for_each_label(
      [&](hid_t /*other*/, const std::string& path) { add_files_behind(dataset_, path, all); });
  for (Index axis = 0; axis < std::ssize(shape_of(dataset_)); ++axis)
    if (const Handle scale = axis_scale(dataset_, axis); scale.valid())
      add_files_behind(scale, ".", all);
  return {all.begin(), all.end()};
}

std::shared_ptr<Array> open_dataset(const Location& location) {
  const auto lock = lock_hdf5();

  return std::make_shared<Hdf5Array>(location);
}

}  // namespace orthant::io
