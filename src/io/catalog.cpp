#include "io/catalog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <orthant/error.hpp>
#include <set>
#include <sstream>

#include "io/conventions.hpp"
#include "io/memory_file.hpp"
#include "io/readability.hpp"

namespace orthant::io {
namespace {

/// A numeric field of a compound dataset, copied to memory; invalid if there is none of that name.
Handle open_field(hid_t file, const std::filesystem::path& path, const std::string& place) {
  const Handle dataset(H5Dopen2(file, path.parent_path().c_str(), H5P_DEFAULT));
  const Handle type(dataset.valid() ? H5Dget_type(dataset) : -1);
  if (!type.valid() || H5Tget_class(type) != H5T_COMPOUND) return {};
  const int index = H5Tget_member_index(type, path.filename().c_str());
  if (index < 0) return {};
  const Handle member(H5Tget_member_type(type, index));
  std::vector<hsize_t> extents(H5Tget_class(member) == H5T_ARRAY ? H5Tget_array_ndims(member) : 0);
  if (!extents.empty()) H5Tget_array_dims2(member, extents.data());
  const Handle wanted(extents.empty()
                          ? H5Tcopy(H5T_NATIVE_DOUBLE)
                          : H5Tarray_create2(H5T_NATIVE_DOUBLE, extents.size(), extents.data()));
  const Handle record(H5Tcreate(H5T_COMPOUND, H5Tget_size(wanted)));
  H5Tinsert(record, path.filename().c_str(), 0, wanted);
  Shape shape = shape_of(dataset);
  shape.insert(shape.end(), extents.begin(), extents.end());
  SmallArray array(place, shape, Precision::float64);
  require_filters(dataset, place);
  if (H5Dread(dataset, record, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes.data()) < 0)
    throw InputError(place + ": the field is not numeric, or is damaged; name another");
  return Handle(H5Dopen2(file_in_memory(place, array), "/x", H5P_DEFAULT));
}

/// What a link that leads nowhere points to.
std::optional<std::string> broken_target(hid_t file, const std::string& path) {
  H5L_info_t info{};
  if (H5Lget_info(file, path.c_str(), &info, H5P_DEFAULT) < 0 || info.type == H5L_TYPE_HARD ||
      exists(file, path))
    return std::nullopt;
  std::string value(info.u.val_size, '\0');
  H5Lget_val(file, path.c_str(), value.data(), value.size(), H5P_DEFAULT);
  const char* target_file = nullptr;
  const char* target = value.c_str();
  if (info.type != H5L_TYPE_EXTERNAL) return target;
  H5Lunpack_elink_val(value.data(), value.size(), nullptr, &target_file, &target);
  return fmt::format("{}:{}", target_file, target);
}

std::string list_candidates(const std::vector<Entry>& candidates) {
  constexpr std::size_t most = 12;
  if (candidates.empty()) return "it has no numeric array of two or more axes";
  std::vector<std::string> items;
  for (std::size_t i = 0; i < std::min(most, candidates.size()); ++i)
    items.push_back(fmt::format("{} ({})", candidates[i].path, describe(candidates[i].shape)));
  if (candidates.size() > most) items.emplace_back("and more, which `orthant info` lists");
  return fmt::format("write FILE:/dataset with one of {}", fmt::join(items, ", "));
}

std::vector<std::string> split_names(const std::vector<std::string>& texts) {
  if (texts.size() != 1) return texts;
  std::string text = texts[0];
  std::replace(text.begin(), text.end(), ':', ',');
  std::istringstream stream(text);
  std::vector<std::string> names;
  for (std::string name; std::getline(stream >> std::ws, name, ',');) names.push_back(name);
  return names;
}

bool names_channels(std::string name, Index axes) {
  std::transform(name.begin(), name.end(), name.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  constexpr std::array always{"channel", "band", "electrode", "sensor"};
  // In a table of spectra, the spectral axis may as well be the samples.
  constexpr std::array in_cubes{"wavelength", "wavenumber", "energy"};
  return std::any_of(always.begin(), always.end(), has) ||
         (axes > 2 && std::any_of(in_cubes.begin(), in_cubes.end(), has));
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

Entry describe_dataset(hid_t dataset, const std::string& path) {
  const Handle type(H5Dget_type(dataset));
  const std::size_t bits = 8 * H5Tget_size(type);
  Entry entry{path, shape_of(dataset), "other", true};
  switch (H5Tget_class(type)) {
    case H5T_FLOAT:
      entry.type = fmt::format("float{}", bits);
      break;
    case H5T_INTEGER:
      entry.type = fmt::format("{}int{}", H5Tget_sign(type) == H5T_SGN_NONE ? "u" : "", bits);
      break;
    case H5T_ENUM:
      entry.type = "enum";
      break;
    case H5T_STRING:
      return {path, entry.shape, "text", false};
    case H5T_COMPOUND:
      return {path, entry.shape, "compound", false};
    default:
      entry.is_numeric = false;
  }
  return entry;
}

std::vector<Entry> list_datasets(hid_t file) {
  std::vector<std::string> paths;
  const auto collect = [](hid_t /*group*/, const char* name, const H5L_info_t* /*info*/,
                          void* list) {
    static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
    return 0;
  };
  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &paths);
  std::vector<Entry> entries;
  for (const std::string& path : paths) {
    const Handle dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
    if (dataset.valid()) entries.push_back(describe_dataset(dataset, path));
  }
  return entries;
}

Handle open_dataset(hid_t file, const Location& location, std::string& place) {
  const auto candidates = [&] {
    std::vector<Entry> entries = list_datasets(file);
    std::erase_if(entries, [](const Entry& e) { return !e.is_numeric || e.shape.size() < 2; });
    return entries;
  };
  std::optional<std::string> path = location.dataset;
  // A vector named x is a coordinate, unless it is all there is.
  if (const Handle x(H5Dopen2(file, "/x", H5P_DEFAULT));
      !path && x.valid() && (shape_of(x).size() > 1 || candidates().empty()))
    path = "/x";
  if (!path) path = conventional_dataset(file, candidates());
  if (!path && candidates().size() == 1) path = candidates()[0].path;
  if (!path)
    throw InputError(
        fmt::format("{}: no evident dataset; {}", location.file, list_candidates(candidates())));
  if (!path->starts_with('/')) path = "/" + *path;
  place = location.file + ":" + *path;
  Handle dataset(H5Dopen2(file, path->c_str(), H5P_DEFAULT));
  if (!dataset.valid()) dataset = open_field(file, *path, place);
  if (dataset.valid()) {
    require_readable(dataset, place);
    return dataset;
  }
  if (const auto target = broken_target(file, *path))
    throw InputError(fmt::format("{}: links to {}, which is missing; put that file beside this one",
                                 place, *target));
  throw InputError(
      fmt::format("{}: no dataset {}; {}", location.file, *path, list_candidates(candidates())));
}

Handle axis_scale(hid_t dataset, Index axis) {
  Handle scale;
  const auto keep = [](hid_t /*dataset*/, unsigned /*axis*/, hid_t found, void* out) {
    H5Iinc_ref(found);
    *static_cast<Handle*>(out) = Handle(found);
    return 1;
  };
  if (H5DSget_num_scales(dataset, axis) > 0)
    H5DSiterate_scales(dataset, axis, nullptr, keep, &scale);
  return scale;
}

std::vector<std::string> axis_names(hid_t dataset) {
  const std::size_t axes = shape_of(dataset).size();
  for (const char* attribute : {"axes", "DIMENSION_LABELS"})
    if (auto names = split_names(read_texts(dataset, attribute)); names.size() == axes)
      return names;
  std::vector<std::string> names(axes);
  for (Index axis = 0; axis < std::ssize(names); ++axis)
    if (const Handle scale = axis_scale(dataset, axis); scale.valid())
      names[axis] = std::filesystem::path(name_of(scale)).filename();
  return names;
}

std::vector<Index> choose_channel_axes(hid_t dataset, const std::string& place,
                                       const std::optional<std::vector<Index>>& given) {
  const Shape shape = shape_of(dataset);
  const Index axes = std::ssize(shape);
  if (given) {
    std::set<Index> chosen;
    for (const Index axis : *given) {
      if (axis < -axes || axis >= axes)
        throw InputError(fmt::format("{}: --channel-axis {} is outside its axes, 0 to {}", place,
                                     axis, axes - 1));
      chosen.insert((axis + axes) % axes);
    }
    if (std::ssize(chosen) == axes)
      throw InputError(place + ": --channel-axis leaves no axis for the samples; name fewer");
    return {chosen.begin(), chosen.end()};
  }
  if (axes == 1) return {};
  if (auto marked = conventional_channel_axes(dataset);
      !marked.empty() && std::ssize(marked) < axes)
    return marked;
  const std::vector<std::string> names = axis_names(dataset);
  for (Index axis = axes - 1; axis >= 0; --axis)
    if (names_channels(names[axis], axes)) return {axis};

  // MATLAB reverses the axes, so its last is the first here.
  const Index guess = H5Aexists(dataset, "MATLAB_class") > 0 ? 0 : axes - 1;
  const Index last = shape[guess];
  const bool too_few_samples = element_count(shape) / last < last;
  const auto shortest = std::min_element(
      shape.begin(), shape.end(), [](Index a, Index b) { return a > 1 && (b == 1 || a < b); });
  const bool is_stack =
      axes > 2 && last >= 64 && 4 * *shortest <= std::min(last, shape[guess == 0 ? 1 : axes - 2]);
  // Square pictures, and another number of them.
  const Index far = axes - 1 - guess;
  const bool is_square_stack =
      axes == 3 && last >= 48 && shape[1] == last && shape[far] != last && shape[far] > 1;
  if (!too_few_samples && !is_stack && !is_square_stack) return {guess};
  std::string choices;
  for (Index axis = 0; axis < axes; ++axis)
    if (axis != guess && shape[axis] > 1 &&
        (axis == far || axes > 3 || axis == shortest - shape.begin()))
      choices += fmt::format("--channel-axis {} for {} channels, ", axis, shape[axis]);
  throw InputError(fmt::format(
      "{}: the shape {} {}; give {}or --channel-axis {} for {}", place, describe(shape),
      too_few_samples ? "has fewer samples than channels" : "looks like a stack of images", choices,
      guess, last));
}

}  // namespace orthant::io
