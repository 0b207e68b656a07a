#include "io/catalog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <orthant/error.hpp>
#include <sstream>

namespace orthant::io {
namespace {

bool is_dataset(hid_t file, const std::string& path) {
  return Handle(H5Dopen2(file, path.c_str(), H5P_DEFAULT)).valid();
}

/// NeXus: `default` attributes lead to a group, whose `signal` attribute names the data.
std::optional<std::string> nexus_signal(hid_t file) {
  std::string path;
  for (int depth = 0; depth < 16; ++depth) {
    const Handle group(H5Oopen(file, (path + "/").c_str(), H5P_DEFAULT));
    if (!group.valid()) break;
    if (const auto signal = read_text(group, "signal")) return path + "/" + *signal;
    const auto next = read_text(group, "default");
    if (!next) break;
    path += "/" + *next;
  }
  return std::nullopt;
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

std::string choose_dataset(hid_t file, const Location& location) {
  if (location.dataset) {
    if (is_dataset(file, *location.dataset))
      return (location.dataset->starts_with('/') ? "" : "/") + *location.dataset;
  } else {
    for (const std::string& path : {std::string("/x"), nexus_signal(file).value_or("")}) {
      const Handle dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
      if (dataset.valid() && shape_of(dataset).size() >= 2) return path;
    }
  }
  std::vector<Entry> candidates = list_datasets(file);
  std::erase_if(candidates, [](const Entry& e) { return !e.is_numeric || e.shape.size() < 2; });
  if (location.dataset)
    throw InputError(fmt::format("{}: no dataset {}; {}", location.file, *location.dataset,
                                 list_candidates(candidates)));
  if (candidates.size() == 1) return candidates[0].path;
  throw InputError(
      fmt::format("{}: no evident dataset; {}", location.file, list_candidates(candidates)));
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

Index choose_channel_axis(const std::string& place, const Shape& shape,
                          const std::vector<std::string>& names, std::optional<Index> given) {
  const Index axes = std::ssize(shape);
  if (given) {
    if (*given < -axes || *given >= axes)
      throw InputError(fmt::format("{}: --channel-axis {} is outside its axes, 0 to {}", place,
                                   *given, axes - 1));
    return (*given + axes) % axes;
  }
  for (Index axis = axes - 1; axis >= 0; --axis)
    if (names_channels(names[axis], axes)) return axis;

  const Index last = shape.back();
  const bool too_few_samples = element_count(shape) / last < last;
  const auto shortest = std::min_element(
      shape.begin(), shape.end(), [](Index a, Index b) { return a > 1 && (b == 1 || a < b); });
  const bool is_stack = axes > 2 && last >= 64 && 4 * *shortest <= std::min(last, shape[axes - 2]);
  if (too_few_samples || is_stack)
    throw InputError(fmt::format(
        "{}: the shape {} {}; give --channel-axis {} for {} channels, or --channel-axis {} for {}",
        place, describe(shape),
        too_few_samples ? "has fewer samples than channels" : "looks like a stack of images",
        shortest + 1 == shape.end() ? 0 : shortest - shape.begin(),
        shortest + 1 == shape.end() ? shape[0] : *shortest, axes - 1, last));
  return axes - 1;
}

}  // namespace orthant::io
