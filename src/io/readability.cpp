#include "io/readability.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <orthant/error.hpp>

#include "io/catalog.hpp"

namespace orthant::io {
namespace {

void require_virtual_sources(hid_t dataset, hid_t creation, const std::string& place) {
  std::array<char, 4096> own{};
  H5Fget_name(dataset, own.data(), own.size());
  std::size_t count = 0;
  H5Pget_virtual_count(creation, &count);
  for (std::size_t i = 0; i < count; ++i) {
    std::array<char, 4096> file{};
    std::array<char, 4096> path{};
    H5Pget_virtual_filename(creation, i, file.data(), file.size());
    H5Pget_virtual_dsetname(creation, i, path.data(), path.size());
    const std::filesystem::path named = file.data();
    const std::filesystem::path folder = std::filesystem::path(own.data()).parent_path();
    Handle source;
    // The places where HDF5 looks, in its order.
    for (const auto& candidate :
         {named == "." ? own.data() : folder / named, folder / named.filename(), named}) {
      const Handle opened(H5Fopen(candidate.c_str(), H5F_ACC_RDONLY, file_access()));
      if (opened.valid()) source = Handle(H5Dopen2(opened, path.data(), H5P_DEFAULT));
      if (opened.valid()) break;
    }
    if (!source.valid())
      throw InputError(fmt::format(
          "{}: the virtual dataset's source {}:{} is missing; put its file beside this one", place,
          file.data(), path.data()));
    require_filters(source, place);
  }
}

}  // namespace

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

void require_readable(hid_t dataset, const std::string& place) {
  const Entry entry = describe_dataset(dataset, place);
  if (!entry.is_numeric)
    throw InputError(fmt::format("{}: holds {} values, not numbers; {}", place, entry.type,
                                 entry.type == "compound" ? "add /FIELD to name one of its fields"
                                                          : "name another dataset"));
  double values = 1;
  for (const Index extent : entry.shape)
    values *= static_cast<double>(static_cast<hsize_t>(extent));
  if (entry.shape.empty() || values == 0)
    throw InputError(fmt::format("{}: has the shape {}; name a dataset of samples x channels",
                                 place, describe(entry.shape)));
  if (values > 1e17)
    throw InputError(fmt::format("{}: declares {:.3g} values, which no file holds; it is damaged",
                                 place, values));
  const Handle creation(H5Dget_create_plist(dataset));
  require_filters(dataset, place);
  if (H5Pget_layout(creation) == H5D_VIRTUAL) require_virtual_sources(dataset, creation, place);
}

}  // namespace orthant::io
