// TIFF stacks, as (page, row, column, sample), less the first and last axes if they have length 1.

#include <fmt/format.h>
#include <tiffio.h>

#include <memory>
#include <orthant/error.hpp>

#include "io/decoder.hpp"
#include "io/formats.hpp"

namespace orthant::io {
namespace {

struct Page {
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::uint16_t samples = 1;
  std::uint16_t bits = 0;
  std::uint16_t format = SAMPLEFORMAT_UINT;

  explicit Page(TIFF* file) {
    TIFFGetField(file, TIFFTAG_IMAGELENGTH, &rows);
    TIFFGetField(file, TIFFTAG_IMAGEWIDTH, &columns);
    TIFFGetFieldDefaulted(file, TIFFTAG_SAMPLESPERPIXEL, &samples);
    TIFFGetFieldDefaulted(file, TIFFTAG_BITSPERSAMPLE, &bits);
    TIFFGetFieldDefaulted(file, TIFFTAG_SAMPLEFORMAT, &format);
  }
  bool operator==(const Page&) const = default;

  hid_t type() const {
    if (format == SAMPLEFORMAT_IEEEFP)
      return bits == 32 ? H5T_NATIVE_FLOAT : bits == 64 ? H5T_NATIVE_DOUBLE : -1;
    const bool is_signed = format == SAMPLEFORMAT_INT;
    if (bits == 8) return is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    if (bits == 16) return is_signed ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
    return bits != 32 || format > SAMPLEFORMAT_IEEEFP ? -1
           : is_signed                                ? H5T_NATIVE_INT32
                                                      : H5T_NATIVE_UINT32;
  }
};

/// Strips are read as tiles of the full width.
template <class T>
bool read_page(TIFF* file, const Page& page, const Decoder& decoder, T* pixels) {
  std::uint32_t height = page.rows;
  std::uint32_t width = page.columns;
  std::uint16_t planar = PLANARCONFIG_CONTIG;
  const bool is_tiled = TIFFIsTiled(file) != 0;
  TIFFGetField(file, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &height);
  TIFFGetField(file, TIFFTAG_TILEWIDTH, &width);
  TIFFGetField(file, TIFFTAG_PLANARCONFIG, &planar);
  if (!is_tiled) height = std::min(height, page.rows);
  const Index together = planar == PLANARCONFIG_CONTIG ? page.samples : 1;
  if (height == 0 || width == 0 || 1e9 / height / width < static_cast<double>(together))
    return false;
  std::vector<T> stored(Index{height} * width * together);
  std::vector<T> piece(stored.size());
  const Index bytes = std::ssize(stored) * decoder.value_bytes;
  for (Index plane = 0; plane < page.samples; plane += together) {
    for (Index top = 0; top < page.rows; top += height) {
      for (Index left = 0; left < page.columns; left += width) {
        if ((is_tiled ? TIFFReadEncodedTile(file, TIFFComputeTile(file, left, top, 0, plane),
                                            stored.data(), bytes)
                      : TIFFReadEncodedStrip(file, TIFFComputeStrip(file, top, plane),
                                             stored.data(), bytes)) < 0)
          return false;
        if (decoder.convert != nullptr)
          decoder.convert(stored.data(), std::ssize(stored), piece.data());
        const T* values = decoder.convert != nullptr ? piece.data() : stored.data();
        for (Index y = 0; y < std::min<Index>(height, page.rows - top); ++y)
          for (Index x = 0; x < std::min<Index>(width, page.columns - left); ++x)
            std::copy_n(values + (y * width + x) * together, together,
                        pixels + ((top + y) * page.columns + left + x) * page.samples + plane);
      }
    }
  }
  return true;
}

}  // namespace

Handle open_tiff(const std::string& path) {
  static thread_local bool has_failed = false;
  has_failed = false;
  TIFFSetWarningHandler(nullptr);
  TIFFSetErrorHandler([](const char*, const char*, va_list) { has_failed = true; });
  const std::unique_ptr<TIFF, void (*)(TIFF*)> file(TIFFOpen(path.c_str(), "r"), TIFFClose);
  const std::string damaged =
      path + ": the TIFF is damaged, or its compression unknown; save it again";
  if (!file) throw InputError(damaged);
  const Page page(file.get());
  if (page.type() < 0)
    throw InputError(
        fmt::format("{}: has {}-bit samples of an unusual kind; save it with 8, 16 or 32 bits",
                    path, page.bits));
  const Decoder decoder(page.type());
  const Index pages = TIFFNumberOfDirectories(file.get());
  SmallArray array(path, {pages, page.rows, page.columns, page.samples}, decoder.precision);
  for (Index i = 0; i < pages; ++i) {
    if (i > 0 && (TIFFReadDirectory(file.get()) == 0 || Page(file.get()) != page))
      throw InputError(fmt::format(
          "{}: page {} differs from the first in size or type; save the stack without thumbnails",
          path, i));
    const Index first = i * page.rows * page.columns * page.samples;
    const bool is_read = decoder.precision == Precision::float32
                             ? read_page(file.get(), page, decoder, array.values<float>() + first)
                             : read_page(file.get(), page, decoder, array.values<double>() + first);
    if (!is_read || has_failed) throw InputError(damaged);
  }
  if (page.samples == 1) {
    array.shape.pop_back();
  } else if (pages == 1) {
    array.shape.erase(array.shape.begin());
  }
  array.axes = page.samples == 1 ? "channel,row,column"
               : pages == 1      ? "row,column,channel"
                                 : "page,row,column,channel";
  return file_in_memory(path, array);
}

}  // namespace orthant::io
