#include "io/hdf5/storage.hpp"

#include <fmt/format.h>

#include <array>
#include <climits>
#include <filesystem>
#include <sstream>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "io/container.hpp"
#include "io/hdf5/catalog.hpp"

namespace orthant::io {
namespace {

namespace fs = std::filesystem;

void require_filters(hid_t dataset, const std::string& place) {
  const Handle creation(H5Dget_create_plist(dataset));
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<char, 64> name{};
    std::size_t no_parameters = 0;
    unsigned flags = 0;
    const H5Z_filter_t filter = H5Pget_filter2(creation, i, &flags, &no_parameters, nullptr,
                                               name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0)
      throw InputError(fmt::format(
          "{}: needs the HDF5 filter {} ({}), which is not installed; point HDF5_PLUGIN_PATH at "
          "its plugin",
          place, filter, name.data()));
  }
}

/// The folders in one of HDF5's variables, where ${ORIGIN} stands for that of the file.
std::vector<fs::path> prefixes_in(const char* variable, const fs::path& folder) {
  constexpr std::string_view origin = "${ORIGIN}";
  std::vector<fs::path> prefixes;
  std::istringstream list(environment(variable));
  for (std::string prefix; std::getline(list, prefix, ':');)
    prefixes.emplace_back(
        prefix.starts_with(origin) ? folder.string() + "/" + prefix.substr(origin.size()) : prefix);
  return prefixes;
}

/// Where HDF5 looks for a virtual dataset's source, in its order.
std::vector<fs::path> places_of_source(const fs::path& own, const fs::path& named) {
  if (named == ".") return {own};
  std::vector<fs::path> places;
  if (named.is_absolute()) places.push_back(named);
  const fs::path name = named.is_absolute() ? named.filename() : named;
  const fs::path folder = fs::absolute(own).parent_path();
  for (const fs::path& prefix : prefixes_in("HDF5_VDS_PREFIX", folder))
    places.push_back(prefix / name);
  std::error_code ignored;
  places.insert(places.end(),
                {folder / name, name, fs::canonical(own, ignored).parent_path() / name});
  return places;
}

/// In a source's names, %b stands for the number of a block, and %% for a per cent sign.
std::string for_block(const std::string& pattern, Index block) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i)
    name += pattern[i] == '%' && pattern[++i] == 'b' ? std::to_string(block)
                                                     : std::string(1, pattern[i]);
  return name;
}

/// Follows datasets to their storage, each once.
class Walk {
 public:
  /// @param on_missing Gets the file and the path of a virtual dataset's source that is not there.
  Walk(std::function<void(hid_t)> on_dataset,
       std::function<void(const std::string&, const std::string&)> on_missing)
      : on_dataset_(std::move(on_dataset)), on_missing_(std::move(on_missing)) {
    // Each file that holds an external link on the way is told as the parent of the next.
    const auto note_link = [](const char* parent, const char*, const char*, const char*, unsigned*,
                              hid_t, void* walk) {
      static_cast<Walk*>(walk)->files.insert(parent);
      return 0;
    };
    H5Pset_elink_cb(access_, note_link, this);
  }

  /// Tells whether the dataset is there.
  bool visit(hid_t location, const std::string& path) {
    const Handle dataset(H5Oopen(location, path.c_str(), access_));
    if (!dataset.valid() || H5Iget_type(dataset) != H5I_DATASET) return false;
    const std::string own = file_of(dataset);
    files.insert({file_of(location), own});
    on_dataset_(dataset);
    const Handle creation(H5Dget_create_plist(dataset));
    add_external_storage(creation, own);
    std::size_t count = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL) H5Pget_virtual_count(creation, &count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto pattern = [&](auto get) {
        return read_name(
            [&](hid_t list, char* name, std::size_t size) { return get(list, i, name, size); },
            creation);
      };
      visit_sources(own, pattern(H5Pget_virtual_filename), pattern(H5Pget_virtual_dsetname));
    }
    return true;
  }

  std::set<std::string> files;

 private:
  void add_external_storage(hid_t creation, const fs::path& own) {
    for (int i = 0; i < H5Pget_external_count(creation); ++i) {
      std::array<char, PATH_MAX> name{};
      H5Pget_external(creation, i, name.size() - 1, name.data(), nullptr, nullptr);
      files.insert(name.data());
      for (const fs::path& prefix :
           prefixes_in("HDF5_EXTFILE_PREFIX", fs::absolute(own).parent_path()))
        files.insert(prefix / name.data());
    }
  }

  /// A numbered series ends at its first missing member.
  void visit_sources(const fs::path& own, const std::string& file, const std::string& path) {
    const bool is_series = for_block(file + path, 0) != for_block(file + path, 1);
    Index block = 0;
    while ((block == 0 || is_series) &&
           visit_source(own, for_block(file, block), for_block(path, block)))
      ++block;
    if (block == 0) on_missing_(for_block(file, 0), for_block(path, 0));
  }

  bool visit_source(const fs::path& own, const std::string& named, const std::string& path) {
    for (const fs::path& place : places_of_source(own, named)) {
      const Handle file(H5Fopen(place.c_str(), H5F_ACC_RDONLY, file_access()));
      if (!file.valid()) continue;
      std::error_code ignored;
      return !seen_.emplace(fs::canonical(place, ignored), path).second || visit(file, path);
    }
    return false;
  }

  std::function<void(hid_t)> on_dataset_;
  std::function<void(const std::string&, const std::string&)> on_missing_;
  Handle access_{H5Pcreate(H5P_LINK_ACCESS)};
  std::set<std::pair<fs::path, std::string>> seen_;
};

}  // namespace

void require_readable(hid_t dataset, const std::string& place) {
  Walk([&](hid_t one) { require_filters(one, place); },
       [&](const std::string& file, const std::string& path) {
         throw InputError(fmt::format(
             "{}: the virtual dataset's source {}:{} is missing; put its file beside this one",
             place, file, path));
       })
      .visit(dataset, ".");
}

void add_files_behind(hid_t location, const std::string& path, std::set<std::string>& files) {
  Walk walk([](hid_t /*dataset*/) {},
            [](const std::string& /*file*/, const std::string& /*path*/) {});
  walk.visit(location, path);
  files.merge(walk.files);
}

std::vector<std::string> files_behind(const std::string& file, const std::string& dataset) {
  const auto lock = lock_hdf5();
  std::set<std::string> all{absolute_path(file)};
  if (is_hdf5(file)) {
    const Handle opened = open_for_reading(file);
    if (dataset.empty()) {
      for (const Entry& entry : list_datasets(opened)) add_files_behind(opened, entry.path, all);
    } else {
      add_files_behind(opened, dataset, all);
    }
  }
  return {all.begin(), all.end()};
}

}  // namespace orthant::io
