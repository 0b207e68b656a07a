#include "io/hdf5/conventions.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <orthant/error.hpp>

namespace orthant::io {
namespace {

/// HyperSpy, NEON, NWB, SNIRF and AnnData.
constexpr std::array main_datasets{"/Experiments/*/data", "/*/Reflectance/Reflectance_Data",
                                   "/acquisition/*/data", "/nirs*/data*/dataTimeSeries", "/X"};
/// MATLAB's cell contents, and NetCDF's cell bounds.
constexpr std::array auxiliary_datasets{"/#refs#/*", "/*_bnds", "/*_bounds"};

enum class Meaning { fill, multiply, divide, add };

struct Convention {
  const char* attribute;
  Meaning meaning;
  /// A root attribute that the file must have, where the name alone is too common.
  const char* marker = nullptr;
};

constexpr std::array conventions{Convention{"_FillValue", Meaning::fill},  // NetCDF
                                 Convention{"missing_value", Meaning::fill},
                                 Convention{"scale_factor", Meaning::multiply},
                                 Convention{"add_offset", Meaning::add},
                                 Convention{"Data_Ignore_Value", Meaning::fill},  // NEON
                                 Convention{"Scale_Factor", Meaning::divide},
                                 Convention{"conversion", Meaning::multiply, "nwb_version"},  // NWB
                                 Convention{"offset", Meaning::add, "nwb_version"}};

bool matches(const auto& patterns, const std::string& path) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const char* pattern) {
    return fnmatch(pattern, path.c_str(), FNM_PATHNAME) == 0;
  });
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

bool file_has(hid_t dataset, const char* attribute) {
  return H5Aexists_by_name(dataset, "/", attribute, H5P_DEFAULT) > 0;
}

}  // namespace

std::string beside(hid_t dataset, const std::string& name) {
  return std::filesystem::path(name_of(dataset)).parent_path() / name;
}

std::optional<std::string> conventional_dataset(hid_t file, const std::vector<Entry>& candidates) {
  if (auto signal = nexus_signal(file)) return signal;
  const auto only = [&](const auto& predicate) -> std::optional<std::string> {
    if (std::count_if(candidates.begin(), candidates.end(), predicate) != 1) return std::nullopt;
    return std::find_if(candidates.begin(), candidates.end(), predicate)->path;
  };
  if (auto path = only([](const Entry& entry) { return matches(main_datasets, entry.path); }))
    return path;
  // Older NeXus marks the dataset itself.
  if (auto path = only([&](const Entry& entry) {
        return H5Aexists_by_name(file, entry.path.c_str(), "signal", H5P_DEFAULT) > 0;
      }))
    return path;
  // MATLAB gives even its scalars and vectors two axes.
  return only([](const Entry& entry) {
    return !matches(auxiliary_datasets, entry.path) &&
           (std::count_if(entry.shape.begin(), entry.shape.end(), [](Index n) { return n > 1; }) >
            1);
  });
}

namespace {

std::vector<Index> conventional_channel_axes(hid_t dataset) {
  std::vector<Index> axes;
  if (const auto marks = read_text(dataset, "orthant_axes")) {  // as `rebuild` writes it
    for (Index axis = 0; axis < std::min(std::ssize(*marks), std::ssize(shape_of(dataset))); ++axis)
      if ((*marks)[axis] == 'c') axes.push_back(axis);
    return axes;
  }
  for (Index axis = 0; axis < std::ssize(shape_of(dataset)); ++axis) {
    const Handle group(
        H5Gopen2(dataset, beside(dataset, fmt::format("axis-{}", axis)).c_str(), H5P_DEFAULT));
    if (group.valid() && read_number(group, "navigate") == 0)
      axes.push_back(axis);  // HyperSpy's signal
  }
  return axes;
}

Packing packing_of(hid_t dataset) {
  Packing packing;
  const Handle type(H5Dget_type(dataset));
  const bool is_float32 = H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == sizeof(float);
  if (read_text(dataset, "_Unsigned") == "true" && H5Tget_class(type) == H5T_INTEGER &&
      H5Tget_sign(type) == H5T_SGN_2) {
    packing.wrap = std::ldexp(1.0, 8 * static_cast<int>(H5Tget_size(type)));
    packing.steps.emplace_back("read as unsigned (_Unsigned)");
  }
  for (const auto& [attribute, meaning, marker] : conventions) {
    const std::optional<double> value = read_number(dataset, attribute);
    if (!value || !std::isfinite(*value) || (marker != nullptr && !file_has(dataset, marker)))
      continue;
    if (meaning == Meaning::fill) {
      const double fill = is_float32 ? static_cast<float>(*value) : *value;
      if (std::count(packing.fills.begin(), packing.fills.end(), fill) > 0) continue;
      packing.fills.push_back(fill);
      packing.steps.push_back(fmt::format("{:g} means no value ({})", *value, attribute));
    } else if (meaning == Meaning::add) {
      packing.offset += *value;
      if (*value != 0) packing.steps.push_back(fmt::format("added {:g} ({})", *value, attribute));
    } else if (*value != 1 && *value != 0) {
      packing.factor *= meaning == Meaning::divide ? 1 / *value : *value;
      packing.steps.push_back(fmt::format("{} by {:g} ({})",
                                          meaning == Meaning::divide ? "divided" : "multiplied",
                                          *value, attribute));
    }
  }
  // HDF4's calibration, which MODIS uses, is scale x (stored - offset). These attributes go with
  // it, and stay when the file is converted, unless the converter has turned it into NetCDF's.
  if (H5Aexists(dataset, "calibrated_nt") > 0 && H5Aexists(dataset, "orig_add_offset") <= 0 &&
      packing.offset != 0) {
    std::erase_if(packing.steps,
                  [](const std::string& step) { return step.ends_with("(add_offset)"); });
    packing.steps.insert(packing.steps.begin(),
                         fmt::format("subtracted {:g} (HDF4's add_offset)", packing.offset));
    packing.offset *= -packing.factor;
  }
  if (const std::string path = beside(dataset, "channel_conversion");
      file_has(dataset, "nwb_version") && exists(dataset, path)) {
    packing.channel_factors = read_table(dataset, path).values;
    packing.steps.emplace_back("multiplied by channel_conversion");
  }
  return packing;
}

}  // namespace

void read_conventions(hid_t dataset, ArrayInfo& info) {
  info.channel_axes = conventional_channel_axes(dataset);
  info.is_reversed = H5Aexists(dataset, "MATLAB_class") > 0;
  info.packing = packing_of(dataset);
}

}  // namespace orthant::io
