// TIFF stacks. Pages of one sample are the channels, unless ImageJ's or OME's header says which
// are.

#include <fmt/format.h>
#include <tiffio.h>

#include <memory>
#include <orthant/error.hpp>
#include <regex>

#include "io/decoder.hpp"
#include "io/memory_file.hpp"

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
    if (bits == 1 && samples == 1) return H5T_NATIVE_UINT8;
    if (bits == 8) return is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    if (bits == 16) return is_signed ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
    return bits != 32 || format > SAMPLEFORMAT_IEEEFP ? -1
           : is_signed                                ? H5T_NATIVE_INT32
                                                      : H5T_NATIVE_UINT32;
  }
};

/// Gives each pixel of a bilevel picture a byte, in place. Its rows begin on whole bytes.
void spread_bits(std::uint8_t* bytes, Index height, Index width) {
  for (Index y = height - 1; y >= 0; --y)
    for (Index x = width - 1; x >= 0; --x)
      bytes[y * width + x] = bytes[y * ((width + 7) / 8) + x / 8] >> (7 - x % 8) & 1;
}

/// How a hyperstack's pages nest: the channels, and the slices and frames outside and inside them.
struct Nesting {
  Index outer = 1;
  Index channels = 1;
  Index inner = 1;
};

std::optional<Nesting> nesting_of(TIFF* file, Index pages, const std::string& path) {
  const char* description = "";
  TIFFGetField(file, TIFFTAG_IMAGEDESCRIPTION, &description);
  const auto field = [&](const std::string& pattern) {
    std::cmatch match;
    return std::regex_search(description, match, std::regex(pattern)) ? match[1].str() : "";
  };
  const auto size = [&](const std::string& key) {
    return std::max(std::atol(field("\\s" + key + "=\"?(\\d{1,6})").c_str()), 1L);
  };
  Nesting nesting;
  if (std::string_view(description).starts_with("ImageJ=")) {
    nesting = {size("slices") * size("frames"), size("channels")};
  } else if (const std::string order = field("DimensionOrder=\"XY([CZT]{3})"); !order.empty()) {
    for (std::size_t i = 0; i < order.size(); ++i)
      (order[i] == 'C'       ? nesting.channels
       : i < order.find('C') ? nesting.inner
                             : nesting.outer) *= size(std::string("Size") + order[i]);
  }
  const Index planes = nesting.outer * nesting.inner;
  if (planes * nesting.channels > pages)
    throw InputError(
        fmt::format("{}: its header promises {} pictures, and it has {}; save the stack as one "
                    "file under 4 GB, or as HDF5",
                    path, planes * nesting.channels, pages));
  // A plain stack has no channels to speak of.
  if (nesting.channels == 1 || pages == nesting.channels) return std::nullopt;
  if (planes * nesting.channels < pages)
    throw InputError(
        fmt::format("{}: holds several series of pictures; save one of them alone", path));
  return nesting;
}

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
        if (page.bits == 1)
          spread_bits(reinterpret_cast<std::uint8_t*>(stored.data()), height, width);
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
  const std::optional<Nesting> nesting =
      page.samples == 1 ? nesting_of(file.get(), pages, path) : std::nullopt;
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
  if (nesting) {
    array.shape = {nesting->outer, nesting->channels, nesting->inner, page.rows, page.columns};
    array.axes = "page,channel,slice,row,column";
    if (nesting->inner == 1) {
      array.shape.erase(array.shape.begin() + 2);
      array.axes = "page,channel,row,column";
    }
  }
  return file_in_memory(path, array);
}

}  // namespace orthant::io
