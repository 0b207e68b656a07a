#include <fmt/format.h>
#include <sndfile.h>

#include <memory>
#include <orthant/error.hpp>

#include "io/formats.hpp"

namespace orthant::io {

Handle open_sound(const std::string& path) {
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(sf_open(path.c_str(), SFM_READ, &info),
                                                         sf_close);
  if (!file)
    throw InputError(fmt::format("{}: cannot be read as sound ({}); save it as PCM WAV", path,
                                 sf_strerror(nullptr)));
  SmallArray array(path, {info.frames, info.channels}, Precision::float64);
  array.axes = "sample,channel";
  if (sf_readf_double(file.get(), array.values<double>(), info.frames) != info.frames)
    throw InputError(path + ": the sound is truncated or damaged; copy it again");
  return file_in_memory(path, array);
}

}  // namespace orthant::io
