#include <fmt/format.h>
#include <sndfile.h>

#include <memory>
#include <orthant/error.hpp>

#include "io/memory_file.hpp"

namespace orthant::io {

Handle open_sound(const std::string& path) {
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(sf_open(path.c_str(), SFM_READ, &info),
                                                         sf_close);
  if (!file)
    throw InputError(fmt::format("{}: cannot be read as sound ({}); save it as PCM WAV", path,
                                 sf_strerror(nullptr)));
  const int encoding = info.format & SF_FORMAT_SUBMASK;
  const bool is_wide = encoding == SF_FORMAT_PCM_32 || encoding == SF_FORMAT_DOUBLE;
  SmallArray array(path, {info.frames, info.channels},
                   is_wide ? Precision::float64 : Precision::float32);
  array.axes = "sample,channel";
  if ((is_wide ? sf_readf_double(file.get(), array.values<double>(), info.frames)
               : sf_readf_float(file.get(), array.values<float>(), info.frames)) != info.frames)
    throw InputError(path + ": the sound is truncated or damaged; copy it again");
  return file_in_memory(path, array);
}

}  // namespace orthant::io
