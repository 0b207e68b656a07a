// Files of results: the root lays one out, and each rank writes its share through MPI-IO.

#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>
#include <orthant/config.hpp>

#include "base/files.hpp"
#include "io/container.hpp"
#include "io/decoding.hpp"
#include "io/hdf5/labels.hpp"
#include "io/strided.hpp"

#if ORTHANT_WITH_MPI
#include <orthant/mpi.hpp>
#endif

namespace orthant::io {
namespace {

/// The part of an array that holds some of its samples.
Box box_of(const SampleArray& array, Box samples) {
  if (!array.has_row_axis) return samples;
  if (array.row_axes.empty())
    return with_axis(samples, std::ssize(array.sample_shape), array.width);
  for (std::size_t i = 0; i < array.row_axes.size(); ++i)
    samples = with_axis(samples, array.row_axes[i], array.row_shape[i]);
  return samples;
}

void write_rows(hid_t dataset, const SampleArray& array, Index first, const kernels::Rows& rows) {
  const Index bytes = kernels::bytes_per_value(rows.precision);
  const std::vector<Index> axes =
      array.row_axes.empty() ? std::vector{std::ssize(array.sample_shape)} : array.row_axes;
  const Index begin = std::max(first, array.first_sample);
  const Index end =
      std::min(first + rows.samples, array.first_sample + element_count(array.sample_shape));
  kernels::Buffer rearranged;
  Index done = begin - first;
  for (const Box& samples :
       boxes_of_range(array.sample_shape, begin - array.first_sample, end - begin)) {
    const Box box = box_of(array, samples);
    const void* values =
        static_cast<const std::byte*>(rows.slice(done, 0).data) + array.first_column * bytes;
    const Shape strides = strides_by_sample(box.extent, axes, bytes, rows.sample_bytes());
    if (const Shape dense = dense_strides(box.extent, bytes); strides != dense) {
      copy_strided(values, strides, box.extent, bytes,
                   rearranged.reserve(element_count(box.extent) * bytes), dense);
      values = rearranged.data();
    }
    const auto lock = lock_hdf5();
    check(H5Dwrite(dataset, native_type(type_of(rows.precision)), make_space(box.extent),
                   select_box(dataset, box), H5P_DEFAULT, values),
          "write " + array.path);
    done += element_count(samples.extent);
  }
}

#if ORTHANT_WITH_MPI
const MpiCommunicator* mpi_of(const parallel::Ranks& comm) {
  return dynamic_cast<const MpiCommunicator*>(&comm.communicator());
}

bool has_mpi(const parallel::Ranks& comm) { return mpi_of(comm) != nullptr; }

/// Tells whether threads may take turns at writing.
bool use_mpi_io(const parallel::Ranks& comm, hid_t access) {
  H5Pset_fapl_mpio(access, mpi_of(comm)->native(), MPI_INFO_NULL);
  int provided = 0;
  MPI_Query_thread(&provided);
  return provided >= MPI_THREAD_SERIALIZED;
}
#else
bool has_mpi(const parallel::Ranks& /*comm*/) { return false; }
bool use_mpi_io(const parallel::Ranks& /*comm*/, hid_t /*access*/) { return false; }
#endif

}  // namespace

void require_writable_by(const parallel::Ranks& comm) {
  if (comm.size() > 1 && !has_mpi(comm))
    throw InputError(
        "`path`: several ranks write a file through MPI; pass its communicator, or take the "
        "batches");
}

void create_hdf5(const std::string& path, const Contents& contents) {
  const auto lock = lock_hdf5();

  const Handle access = file_access();
  H5Pset_alignment(access, 1 << 20, 1 << 20);
  Hdf5Record record(
      Handle(check(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, access), "create it")), path);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  for (const SampleArray& array : contents.arrays)
    create_dataset(record.file(), array.path, native_type(type_of(contents.precision)),
                   box_of(array, whole(array.sample_shape)).extent, creation);
  contents.describe(record);
  attach_coordinates(contents, record);
  if (contents.labelled != nullptr) copy_labels(contents, record);
  if (!contents.channel_names.empty() && !record.has("/channel_names"))
    record.write_texts("/channel_names", contents.channel_names);
  record.close();
}

void fill_hdf5(const samples::Team& team, const std::string& path, const Contents& contents) {
  const parallel::Ranks& comm = team.comm;
  auto lock = lock_hdf5();
  const Handle access = file_access();
  samples::Team writers = team;
  std::string name = path;
  Descriptor folder;
  if (comm.size() > 1) {
    if (!use_mpi_io(comm, access)) writers.threads = 1;
    // Open MPI overruns a buffer on a long path, and ROMIO takes what precedes a colon for the name
    // of a file system. So neither gets to see the user's folders.
    const std::filesystem::path full = std::filesystem::absolute(path);
    folder = Descriptor(open(full.parent_path().c_str(), O_PATH | O_CLOEXEC));
    name = fmt::format("/proc/self/fd/{}/{}", int{folder}, full.filename().string());
  }
  Handle file(H5Fopen(name.c_str(), H5F_ACC_RDWR, access));
  comm.fail_together([&] {
    check(file, "open it on all ranks");
    std::vector<Handle> datasets;
    for (const SampleArray& array : contents.arrays)
      datasets.emplace_back(
          check(H5Dopen2(file, array.path.c_str(), H5P_DEFAULT), "open " + array.path));
    lock.unlock();
    contents.emit(writers, [&](Index first, const kernels::Rows& rows) {
      for (std::size_t i = 0; i < datasets.size(); ++i)
        write_rows(datasets[i], contents.arrays[i], first, rows);
    });
  });
  if (!lock) lock.lock();
  const herr_t closed = H5Fclose(file.release());
  comm.fail_together([&] { check(closed, "finish it"); });
}

void add_to_hdf5(const std::string& path, const Json& attributes) {
  const auto lock = lock_hdf5();
  Hdf5Record record(Handle(check(H5Fopen(path.c_str(), H5F_ACC_RDWR, file_access()), "open it")),
                    path);
  record.add_attributes("/", attributes);
  record.close();
}

}  // namespace orthant::io
