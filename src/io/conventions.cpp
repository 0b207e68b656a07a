#include "io/conventions.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <limits>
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

std::string beside(hid_t dataset, const std::string& name) {
  return std::filesystem::path(name_of(dataset)).parent_path() / name;
}

bool file_has(hid_t dataset, const char* attribute) {
  return H5Aexists_by_name(dataset, "/", attribute, H5P_DEFAULT) > 0;
}

}  // namespace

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

Unpacking::Unpacking(hid_t dataset, Index channels) : factors_(channels, 1) {
  const Handle type(H5Dget_type(dataset));
  const bool is_float32 = H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == sizeof(float);
  if (read_text(dataset, "_Unsigned") == "true" && H5Tget_class(type) == H5T_INTEGER &&
      H5Tget_sign(type) == H5T_SGN_2) {
    wrap_ = std::ldexp(1.0, 8 * static_cast<int>(H5Tget_size(type)));
    steps_.emplace_back("read as unsigned (_Unsigned)");
  }
  for (const auto& [attribute, meaning, marker] : conventions) {
    const std::optional<double> value = read_number(dataset, attribute);
    if (!value || !std::isfinite(*value) || (marker != nullptr && !file_has(dataset, marker)))
      continue;
    if (meaning == Meaning::fill) {
      const double fill = is_float32 ? static_cast<float>(*value) : *value;
      if (std::count(fills_.begin(), fills_.end(), fill) > 0) continue;
      fills_.push_back(fill);
      steps_.push_back(fmt::format("{:g} means no value ({})", *value, attribute));
    } else if (meaning == Meaning::add) {
      offset_ += *value;
      if (*value != 0) steps_.push_back(fmt::format("added {:g} ({})", *value, attribute));
    } else if (*value != 1 && *value != 0) {
      for (double& factor : factors_) factor *= meaning == Meaning::divide ? 1 / *value : *value;
      steps_.push_back(fmt::format("{} by {:g} ({})",
                                   meaning == Meaning::divide ? "divided" : "multiplied", *value,
                                   attribute));
    }
  }
  const std::string per_channel = beside(dataset, "channel_conversion");
  if (!file_has(dataset, "nwb_version") || !exists(dataset, per_channel)) return;
  const Table table = read_table(dataset, per_channel);
  if (channels == 1 && table.values.size() > 1) return;  // read flat, as for checksums
  if (std::ssize(table.values) != channels)
    throw InputError(fmt::format("{} has {} factors for {} channels; check --channel-axis",
                                 per_channel, table.values.size(), channels));
  for (Index j = 0; j < channels; ++j) factors_[j] *= table.values[j];
  steps_.emplace_back("multiplied by channel_conversion");
}

void Unpacking::apply(void* values, const kernels::Rows& rows, Index first_channel) const {
  if (steps_.empty()) return;
  kernels::with_type(rows.precision, [&]<class T>(T) {
    T* const all = static_cast<T*>(values);
    const Index count = rows.samples * rows.channels;
    for (const double fill : fills_)
      std::replace(all, all + count, static_cast<T>(fill), std::numeric_limits<T>::quiet_NaN());
    const double* const factors = &factors_[first_channel];
    for (T* row = all; row < all + count; row += rows.channels) {
#pragma omp simd
      for (Index j = 0; j < rows.channels; ++j)
        row[j] = static_cast<T>((row[j] + (row[j] < 0 ? wrap_ : 0)) * factors[j] + offset_);
    }
  });
}

}  // namespace orthant::io
