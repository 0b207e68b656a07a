// TIFF stacks. Pages of one sample are the channels, unless ImageJ's or OME's header says which
// are.

#include <fmt/format.h>
#include <tiffio.h>

#include <memory>
#include <optional>
#include <orthant/error.hpp>
#include <regex>

#include "base/files.hpp"
#include "base/units.hpp"
#include "io/array.hpp"
#include "io/strided.hpp"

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

  std::optional<ValueType> type() const {
    using enum ValueType::Kind;
    if (format == SAMPLEFORMAT_IEEEFP)
      return bits == 32 || bits == 64 ? std::optional(ValueType{floating, bits / 8}) : std::nullopt;
    if (bits == 1 && samples == 1) return value_type_of<std::uint8_t>;
    if (bits != 8 && bits != 16 && (bits != 32 || format > SAMPLEFORMAT_IEEEFP))
      return std::nullopt;
    return ValueType{format == SAMPLEFORMAT_INT ? signed_integer : unsigned_integer, bits / 8};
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

std::string_view description_of(TIFF* file) {
  const char* description = "";
  TIFFGetField(file, TIFFTAG_IMAGEDESCRIPTION, &description);
  return description;
}

/// What a pattern's group matches in the description, if anything.
std::string described(TIFF* file, const std::string& pattern) {
  const std::string_view text = description_of(file);
  std::cmatch match;
  return !text.empty() && std::regex_search(text.begin(), text.end(), match, std::regex(pattern))
             ? match[1].str()
             : "";
}

/// From OME's header, or from a resolution in ImageJ's unit or in centimetres. One in inches is
/// meant for a printer.
std::optional<Coordinate> pixel_size(TIFF* file, const std::string& axis, ttag_t resolution_tag) {
  Coordinate size{.name = lower_case(axis), .step = 0};
  float resolution = 0;
  std::uint16_t resolution_unit = RESUNIT_NONE;
  TIFFGetField(file, resolution_tag, &resolution);
  TIFFGetField(file, TIFFTAG_RESOLUTIONUNIT, &resolution_unit);
  const std::string key = "PhysicalSize" + axis;
  if (const auto ome = parse_quantity(described(file, key + "=\"([^\"]{1,40})"))) {
    const std::string unit = described(file, key + "Unit=\"([^\"&]{1,40})\"");
    size.unit = unit.empty() ? "um" : usual_unit(unit);
    size.step = ome->value;
  } else if (resolution > 0) {
    size.unit = resolution_unit == RESUNIT_CENTIMETER
                    ? "cm"
                    : usual_unit(described(file, "\nunit=(.{1,40})"));
    size.step = 1.0 / resolution;
  }
  return size.step > 0 && is_known_unit(size.unit) ? std::optional(size) : std::nullopt;
}

std::optional<Nesting> nesting_of(TIFF* file, Index pages, const std::string& path) {
  const auto size = [&](const std::string& key) {
    return std::max(std::atol(described(file, "\\s" + key + "=\"?(\\d{1,6})").c_str()), 1L);
  };
  Nesting nesting;
  if (description_of(file).starts_with("ImageJ=")) {
    nesting = {size("slices") * size("frames"), size("channels")};
  } else if (const std::string order = described(file, "DimensionOrder=\"XY([CZT]{3})");
             !order.empty()) {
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

/// The pieces that a page is coded in. Strips are tiles of the full width.
struct Tiling {
  bool is_tiled;
  std::uint32_t height;
  std::uint32_t width;
  /// How many of a pixel's samples one piece holds.
  Index together;

  Tiling(TIFF* file, const Page& page)
      : is_tiled(TIFFIsTiled(file) != 0), height(page.rows), width(page.columns) {
    std::uint16_t planar = PLANARCONFIG_CONTIG;
    TIFFGetField(file, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, &height);
    TIFFGetField(file, TIFFTAG_TILEWIDTH, &width);
    TIFFGetField(file, TIFFTAG_PLANARCONFIG, &planar);
    if (!is_tiled) height = std::min(height, page.rows);
    together = planar == PLANARCONFIG_CONTIG ? page.samples : 1;
  }
  bool is_sound() const {
    return height > 0 && width > 0 && 1e9 / height / width >= static_cast<double>(together);
  }
};

/// Set by libtiff's handler, for errors that no return value shows.
thread_local bool has_failed = false;

/// The axes are those of the pages, then the rows and the columns, and the samples if there are
/// several.
class TiffArray : public ChunkedArray {
 public:
  explicit TiffArray(const std::string& path) {
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler([](const char*, const char*, va_list) { has_failed = true; });
    info_.name = path;
    info_.file = absolute_path(path);
    const File file = open("rmO");
    const Page& page = page_.emplace(file.get());
    if (!page.type())
      throw InputError(
          fmt::format("{}: has {}-bit samples of an unusual kind; save it with 8, 16 or 32 bits",
                      path, page.bits));
    info_.type = *page.type();
    const Tiling tiling(file.get(), page);
    const Index pages = TIFFNumberOfDirectories(file.get());
    name_page_axes(pages, page.samples == 1 ? nesting_of(file.get(), pages, path) : std::nullopt);
    info_.coordinates.resize(page_shape_.size());
    info_.coordinates.push_back(pixel_size(file.get(), "Y", TIFFTAG_YRESOLUTION));
    info_.coordinates.push_back(pixel_size(file.get(), "X", TIFFTAG_XRESOLUTION));
    for (Index i = 0; i < pages; ++i) {
      if (i > 0 && (TIFFReadDirectory(file.get()) == 0 || Page(file.get()) != page))
        throw InputError(fmt::format(
            "{}: page {} differs from the first in size or type; save the stack without thumbnails",
            path, i));
      page_offsets_.push_back(TIFFCurrentDirOffset(file.get()));
    }
    require(!has_failed && tiling.is_sound() && pages > 0 && page.columns > 0 && page.samples > 0);

    // Each chunk opens the file, so it takes several strips: as many as suit a cache for all pages.
    constexpr Index band_bytes = 16 << 20;
    constexpr Index chunk_bytes = 1 << 20;
    const Index strip_bytes = Index{tiling.height} * page.columns * page.samples * info_.type.bytes;
    const Index strips =
        tiling.is_tiled
            ? 1
            : std::max<Index>(std::min(band_bytes / pages, chunk_bytes) / strip_bytes, 1);
    add_axis("row", page.rows, strips * tiling.height);
    add_axis("column", page.columns, tiling.width);
    if (page.samples > 1) add_axis("channel", page.samples, page.samples);
    info_.coordinates.resize(info_.shape.size());
  }

 private:
  using File = std::unique_ptr<TIFF, void (*)(TIFF*)>;

  void require(bool holds) const {
    if (!holds)
      throw InputError(info_.name +
                       ": the TIFF is damaged, or its compression unknown; save it again");
  }

  /// @param mode m maps nothing, O loads the strips' places on demand, and h reads no page yet.
  File open(const char* mode) const {
    has_failed = false;
    File file(TIFFOpen(info_.file.c_str(), mode), TIFFClose);
    require(file != nullptr);
    return file;
  }

  void add_axis(const char* name, Index length, Index chunk = 1) {
    info_.axis_names.emplace_back(name);
    info_.shape.push_back(length);
    info_.chunks.push_back(std::min(chunk, length));
  }

  void name_page_axes(Index pages, const std::optional<Nesting>& nesting) {
    if (nesting) {
      add_axis("page", nesting->outer);
      add_axis("channel", nesting->channels);
      if (nesting->inner > 1) add_axis("slice", nesting->inner);
    } else if (page_->samples == 1 || pages > 1) {
      add_axis(page_->samples == 1 ? "channel" : "page", pages);
    }
    page_shape_ = info_.shape;
  }

  void read_chunk(const Box& chunk, void* values) const override {
    const std::size_t row_axis = page_shape_.size();
    const Index number = offset_of({chunk.start.begin(), chunk.start.begin() + row_axis},
                                   dense_strides(page_shape_));
    const File file = open("rmOh");
    require(TIFFSetSubDirectory(file.get(), page_offsets_[number]) != 0 &&
            Page(file.get()) == *page_);
    const Tiling tiling(file.get(), *page_);
    require(tiling.is_sound());
    const Box wanted{{chunk.start[row_axis], chunk.start[row_axis + 1], 0},
                     {chunk.extent[row_axis], chunk.extent[row_axis + 1], page_->samples}};
    const Shape size{tiling.height, tiling.width, tiling.together};
    std::vector<std::uint8_t> piece(element_count(size) * info_.type.bytes);
    for_each_tile(wanted, size, [&](const Box& tile) {
      const Index top = tile.start[0];
      const Index plane = tile.start[2];
      require((tiling.is_tiled
                   ? TIFFReadEncodedTile(file.get(),
                                         TIFFComputeTile(file.get(), tile.start[1], top, 0, plane),
                                         piece.data(), std::ssize(piece))
                   : TIFFReadEncodedStrip(file.get(), TIFFComputeStrip(file.get(), top, plane),
                                          piece.data(), std::ssize(piece))) >= 0 &&
              !has_failed);
      if (page_->bits == 1) spread_bits(piece.data(), tiling.height, tiling.width);
      copy_overlap(piece.data(), tile, info_.type.bytes, values, wanted);
    });
  }

  std::optional<Page> page_;
  Shape page_shape_;
  std::vector<std::uint64_t> page_offsets_;
};

}  // namespace

std::shared_ptr<Array> open_tiff(const std::string& path) {
  return std::make_shared<TiffArray>(path);
}

}  // namespace orthant::io
