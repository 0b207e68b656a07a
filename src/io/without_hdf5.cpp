// What stands behind container.hpp in a build without HDF5.

#include "base/files.hpp"
#include "io/container.hpp"

namespace orthant::io {
namespace {

[[noreturn]] void refuse_hdf5(const std::string& place) {
  throw InputError(
      place + ": this build reads and writes no HDF5; keep the data in memory, or build with it");
}

}  // namespace

void start_hdf5() {}
bool is_hdf5(const std::string& path) { return read_bytes(path, 4) == "\x89HDF"; }
void require_hdf5(const std::string& place) { refuse_hdf5(place); }
std::shared_ptr<Array> open_dataset(const Location& location) { refuse_hdf5(location.file); }
std::unique_ptr<const Record> open_record(const std::string& path) { refuse_hdf5(path); }
std::vector<std::string> files_behind(const std::string& file, const std::string& /*dataset*/) {
  return {file};
}
Glimpse read_glimpse(const std::string& path, const Portion& /*portion*/) { refuse_hdf5(path); }
std::string image_of(const std::function<void(Record&)>& /*write*/) { refuse_hdf5("`checkpoint`"); }
void require_writable_by(const parallel::Ranks& /*comm*/) { refuse_hdf5("`path`"); }
void create_hdf5(const std::string& path, const Contents& /*contents*/) { refuse_hdf5(path); }
void fill_hdf5(const samples::Team& /*team*/, const std::string& path,
               const Contents& /*contents*/) {
  refuse_hdf5(path);
}
void add_to_hdf5(const std::string& path, const Json& /*attributes*/) { refuse_hdf5(path); }

}  // namespace orthant::io
