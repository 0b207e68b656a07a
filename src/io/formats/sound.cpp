// WAV and FLAC, through libsndfile.

#include <fmt/format.h>
#include <sndfile.h>

#include "base/files.hpp"
#include "io/array.hpp"

namespace orthant::io {
namespace {

class SoundArray : public ChunkedArray {
 public:
  explicit SoundArray(const std::string& path) {
    SF_INFO header{};
    open(path, header);
    const int encoding = header.format & SF_FORMAT_SUBMASK;
    const bool is_wide = encoding == SF_FORMAT_PCM_32 || encoding == SF_FORMAT_DOUBLE;
    // Enough that opening the file and seeking cost little beside the decoding.
    constexpr Index chunk_values = 1 << 17;
    info_ = {
        .shape = {header.frames, header.channels},
        .type = is_wide ? value_type_of<double> : value_type_of<float>,
        .name = path,
        .chunks = {ceil_div(chunk_values, header.channels), header.channels},
        .axis_names = {"sample", "channel"},
        .file = absolute_path(path),
        .coordinates = {Coordinate{.name = "time", .unit = "s", .step = 1.0 / header.samplerate},
                        std::nullopt}};
  }

 private:
  using File = std::unique_ptr<SNDFILE, int (*)(SNDFILE*)>;

  static File open(const std::string& path, SF_INFO& header) {
    // The library keeps the outcome of opening in a global.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    File file(sf_open(path.c_str(), SFM_READ, &header), sf_close);
    if (!file)
      throw InputError(fmt::format("{}: cannot be read as sound ({}); save it as PCM WAV", path,
                                   sf_strerror(nullptr)));
    return file;
  }

  void read_chunk(const Box& chunk, void* values) const override {
    SF_INFO header{};
    const File file = open(info_.file, header);
    const Index frames = chunk.extent[0];
    if (header.channels != info_.shape[1] ||
        (chunk.start[0] > 0 && sf_seek(file.get(), chunk.start[0], SEEK_SET) < 0) ||
        (info_.type == value_type_of<double>
             ? sf_readf_double(file.get(), static_cast<double*>(values), frames)
             : sf_readf_float(file.get(), static_cast<float*>(values), frames)) != frames)
      throw InputError(info_.name + ": the sound is truncated or damaged; copy it again");
  }
};

}  // namespace

std::shared_ptr<Array> open_sound(const std::string& path) {
  return std::make_shared<SoundArray>(path);
}

}  // namespace orthant::io
