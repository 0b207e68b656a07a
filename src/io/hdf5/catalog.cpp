#include "io/hdf5/catalog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <filesystem>
#include <orthant/error.hpp>
#include <sstream>

#include "io/array.hpp"
#include "io/hdf5/conventions.hpp"

namespace orthant::io {
namespace {

bool is_field(hid_t file, const std::filesystem::path& path) {
  const Handle dataset(H5Dopen2(file, path.parent_path().c_str(), H5P_DEFAULT));
  const Handle type(dataset.valid() ? H5Dget_type(dataset) : -1);
  return type.valid() && H5Tget_class(type) == H5T_COMPOUND &&
         H5Tget_member_index(type, path.filename().c_str()) >= 0;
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
    items.push_back(fmt::format("{} ({})", candidates[i].path, shape_text(candidates[i].shape)));
  if (candidates.size() > most) items.emplace_back("and more, which `orthant info` lists");
  return fmt::format("write FILE:/dataset with one of {}", fmt::join(items, ", "));
}

}  // namespace

Entry describe_dataset(hid_t dataset, const std::string& path) {
  const Handle type(H5Dget_type(dataset));
  Entry entry{path, shape_of(dataset), "other", true};
  switch (H5Tget_class(type)) {
    case H5T_FLOAT:
    case H5T_INTEGER:
      entry.type = type_name(stored_value_type(type));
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

Found find_dataset(hid_t file, const Location& location) {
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
  if (Handle(H5Dopen2(file, path->c_str(), H5P_DEFAULT)).valid()) return {*path};
  if (const std::filesystem::path whole = *path; is_field(file, whole))
    return {whole.parent_path(), whole.filename()};
  if (const auto target = broken_target(file, *path))
    throw InputError(
        fmt::format("{}:{}: links to {}, which is missing; put that file beside this one",
                    location.file, *path, *target));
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

std::vector<std::string> listed_names(hid_t object, const std::string& attribute) {
  std::vector<std::string> texts = read_texts(object, attribute);
  if (texts.size() != 1) return texts;
  std::string text = texts[0];
  std::replace(text.begin(), text.end(), ':', ',');
  std::istringstream stream(text);
  std::vector<std::string> names;
  for (std::string name; std::getline(stream >> std::ws, name, ',');) names.push_back(name);
  return names;
}

std::vector<std::string> axis_names(hid_t dataset) {
  const std::size_t axes = shape_of(dataset).size();
  for (const char* attribute : {"axes", "DIMENSION_LABELS"})
    if (auto names = listed_names(dataset, attribute); names.size() == axes) return names;
  std::vector<std::string> names(axes);
  for (Index axis = 0; axis < std::ssize(names); ++axis)
    if (const Handle scale = axis_scale(dataset, axis); scale.valid())
      names[axis] = std::filesystem::path(name_of(scale)).filename();
  return names;
}

}  // namespace orthant::io
