#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <orthant/error.hpp>
#include <random>
#include <system_error>

#include "io/axis_order.hpp"
#include "io/bytes.hpp"

namespace orthant::io {
namespace {

namespace fs = std::filesystem;

/// Claims the file's blocks, so that a full disk shows here and not as a short write on some rank.
void reserve_space(const std::string& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const auto bytes = static_cast<off_t>(fs::file_size(path));
  const int cause = fallocate(descriptor, 0, 0, bytes) == 0 ? 0 : errno;
  close(descriptor);
  if (cause == ENOSPC || cause == EDQUOT)
    throw Error(fmt::format("no room for {:.3g} MB: {}", static_cast<double>(bytes) / 1e6,
                            std::generic_category().message(cause)));
}

samples::Sink sink_into(const samples::Team& team, hid_t dataset, const SampleArray& array) {
  return [&team, dataset, &array](Index first, const kernels::Rows& rows) {
    team.stop_if_asked();
    kernels::Buffer rearranged;
    const Index begin = std::max(first, array.first_sample);
    const Index end =
        std::min(first + rows.samples, array.first_sample + element_count(array.sample_shape));
    Index done = begin - first;
    for (const Box& samples :
         boxes_of_range(array.sample_shape, begin - array.first_sample, end - begin)) {
      const Box box = array.box_of(samples);
      const void* values = rows.slice(done, 0).data;
      if (!array.row_axes.empty() && array.row_axes[0] < std::ssize(array.sample_shape)) {
        rearrange(Order::as_stored, values, box.extent, array.row_axes, rows.precision,
                  rearranged.reserve(samples.size() * rows.sample_bytes()));
        values = rearranged.data();
      }
      const auto lock = lock_hdf5();
      check(H5Dwrite(dataset, native_type(rows.precision), make_space(box.extent),
                     box.select_in(dataset), H5P_DEFAULT, values),
            "write " + array.path);
      done += samples.size();
    }
  };
}

/// How the temporary names for one output begin.
std::string staging_prefix(const fs::path& path) {
  return fmt::format("orthant-{:016x}-", fs::hash_value(path.filename()));
}

/// Removes what killed jobs have left of the same output.
void remove_leftovers(const fs::path& path) {
  std::error_code ignored;
  for (const auto& entry :
       fs::directory_iterator(path.has_parent_path() ? path.parent_path() : ".", ignored))
    if (entry.path().filename().string().starts_with(staging_prefix(path)))
      fs::remove(entry, ignored);
}

}  // namespace

Box SampleArray::box_of(Box samples) const {
  if (row_axes.empty()) return samples.with_axis(std::ssize(sample_shape), width);
  for (std::size_t i = 0; i < row_axes.size(); ++i)
    samples = samples.with_axis(row_axes[i], row_shape[i]);
  return samples;
}

OutputFile::OutputFile(const samples::Team& team, Destination destination,
                       std::vector<std::string> inputs)
    : team_(team),
      comm_(team.comm),
      destination_(std::move(destination)),
      inputs_(std::move(inputs)) {
  staging_path_ = comm_.on_root([&] {
    require_replaceable();
    std::string path =
        fs::path(destination_.path).parent_path() /
        fmt::format("{}{:08x}.partial", staging_prefix(destination_.path), std::random_device()());
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
      throw InputError(fmt::format("{}: cannot be written ({}); choose another folder with -o",
                                   destination_.path, std::generic_category().message(errno)));
    close(descriptor);
    fs::remove(path);
    return path;
  });
}

void OutputFile::require_replaceable() const {
  const std::string& path = destination_.path;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::path(path).has_filename() || (fs::exists(status) && !fs::is_regular_file(status)))
    throw InputError(fmt::format("{}: not a regular file; give -o a file name", path));
  if (!fs::status_known(status))
    throw InputError(
        fmt::format("{}: cannot be written ({}); choose another -o", path, error.message()));
  for (const std::string& input : inputs_)
    if (fs::equivalent(path, input, error))
      throw InputError(path + ": is also an input, and is never replaced; choose another -o");
  constexpr std::array foreign{".csv", ".tsv",  ".txt", ".xlsx", ".npy", ".npz",
                               ".tif", ".tiff", ".png", ".pdf",  ".wav"};
  if (std::count(foreign.begin(), foreign.end(), fs::path(path).extension()) > 0)
    throw InputError(
        path +
        ": results and data are written as HDF5, and reports as HTML; name the file .h5 or .html");
  if (fs::exists(status) && !destination_.force)
    throw InputError(path + ": exists already; give --force to replace it");
}

void OutputFile::create(const std::vector<SampleArray>& arrays,
                        const std::function<void(hid_t)>& describe) const {
  const Handle access = file_access();
  H5Pset_alignment(access, 1 << 20, 1 << 20);
  Handle file(
      check(H5Fcreate(staging_path_.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, access), "create it"));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  for (const SampleArray& array : arrays)
    create_dataset(file, array.path, native_type(array.precision), array.shape(), creation);
  describe(file);
  check(H5Fclose(file.release()), "write it");
  reserve_space(staging_path_);
}

void OutputFile::fill_arrays(
    const std::vector<SampleArray>& arrays,
    const std::function<void(const std::vector<samples::Sink>&)>& fill) const {
  // Opening is collective, so first make sure that it can succeed everywhere.
  comm_.fail_together([&] {
    if (access(staging_path_.c_str(), W_OK) != 0)
      throw Error(fmt::format("rank {} cannot see its folder", comm_.rank()));
  });
  const Handle properties = file_access();
  if (comm_.size() > 1) H5Pset_fapl_mpio(properties, comm_.native(), MPI_INFO_NULL);
  Handle file(H5Fopen(staging_path_.c_str(), H5F_ACC_RDWR, properties));
  comm_.fail_together([&] {
    check(file, "open it on all ranks");
    std::vector<Handle> datasets;
    std::vector<samples::Sink> sinks;
    for (const SampleArray& array : arrays) {
      datasets.emplace_back(H5Dopen2(file, array.path.c_str(), H5P_DEFAULT));
      sinks.push_back(sink_into(team_, check(datasets.back(), "open " + array.path), array));
    }
    fill(sinks);
  });
  const herr_t closed = H5Fclose(file.release());
  comm_.fail_together([&] { check(closed, "finish it"); });
}

void OutputFile::write(const std::vector<SampleArray>& arrays,
                       const std::function<void(hid_t)>& describe,
                       const std::function<void(const std::vector<samples::Sink>&)>& fill) const {
  stage_and_publish([&] {
    comm_.on_root([&] { create(arrays, describe); });
    if (!arrays.empty()) fill_arrays(arrays, fill);
  });
}

void OutputFile::write(std::string_view bytes) const {
  stage_and_publish([&] { comm_.on_root([&] { write_bytes(staging_path_, bytes); }); });
}

void OutputFile::stage_and_publish(const std::function<void()>& stage) const {
  const auto timing = comm_.spend(parallel::Activity::write);
  try {
    comm_.on_root([&] { remove_leftovers(destination_.path); });
    stage();
    // A node's crash must not leave a long job with a hollow file. A short one is quicker to
    // repeat.
    const bool is_precious = comm_.on_root([&] { return age_.seconds() > 60; });
    if (is_precious) comm_.fail_together([&] { flush_to_disk(staging_path_); });
    comm_.on_root([&] {
      require_replaceable();
      fs::rename(staging_path_, destination_.path);
      if (is_precious) flush_to_disk(fs::absolute(destination_.path).parent_path());
    });
  } catch (const Error& error) {
    std::error_code ignored;
    if (comm_.is_root()) fs::remove(staging_path_, ignored);
    if (dynamic_cast<const InputError*>(&error) != nullptr ||
        dynamic_cast<const Stopped*>(&error) != nullptr)
      throw;
    throw Error(fmt::format("{}: {}; nothing was written. Free some space, or choose another -o",
                            destination_.path, error.what()));
  }
}

}  // namespace orthant::io
