#include "report/picture.hpp"

#include <png.h>

#include <algorithm>
#include <cereal/external/base64.hpp>
#include <cmath>
#include <orthant/error.hpp>
#include <vector>

#include "report/colours.hpp"

namespace orthant::report {
namespace {

constexpr int levels = 255;  // and one more colour, for NaN

using Bytes = std::vector<png_byte>;

Eigen::Array3f parts_of(Colour colour) {
  return Eigen::Array<Colour, 3, 1>(colour >> 16, (colour >> 8) & 255, colour & 255).cast<float>();
}

void append(Bytes& bytes, const Eigen::Array3f& colour) {
  for (const float part : colour) bytes.push_back(static_cast<png_byte>(std::lround(part)));
}

Bytes palette_of(std::span<const Colour> stops) {
  Bytes colours;
  for (int level = 0; level < levels; ++level) {
    const float place = static_cast<float>(level * (std::ssize(stops) - 1)) / (levels - 1);
    const Index stop = std::min(static_cast<Index>(place), std::ssize(stops) - 2);
    const float share = place - static_cast<float>(stop);
    append(colours, (1 - share) * parts_of(stops[stop]) + share * parts_of(stops[stop + 1]));
  }
  append(colours, parts_of(missing_colour));
  return colours;
}

/// @param palette Empty for three bytes a point.
std::string png_url(const Bytes& points, Index width, Index height, const Bytes& palette) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width),
                  .height = static_cast<png_uint_32>(height),
                  .format = palette.empty() ? PNG_FORMAT_RGB : PNG_FORMAT_RGB_COLORMAP,
                  .flags = PNG_IMAGE_FLAG_FAST,
                  .colormap_entries = static_cast<png_uint_32>(palette.size() / 3)};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  Bytes png(size);
  if (png_image_write_to_memory(&image, png.data(), &size, 0, points.data(), 0, palette.data()) ==
      0)
    throw Error(std::string("cannot make a picture: ") + image.message);
  return "data:image/png;base64," + cereal::base64::encode(png.data(), size);
}

}  // namespace

std::string ramp_picture(const Eigen::ArrayXf& shares, Index width, bool is_signed) {
  Bytes points;
  for (const float share : shares)
    points.push_back(static_cast<png_byte>(
        std::isnan(share) ? levels : std::lround(std::clamp(share, 0.0F, 1.0F) * (levels - 1))));
  return png_url(points, width, shares.size() / width, palette_of(ramp(is_signed)));
}

std::string composite_picture(const Eigen::ArrayXXf& shares, Index width) {
  Bytes points;
  for (Index point = 0; point < shares.rows(); ++point) {
    Eigen::Array3f colour = Eigen::Array3f::Zero();
    float total = 0;
    for (Index source = 0; source < shares.cols(); ++source) {
      const float share = std::clamp(shares(point, source), 0.0F, 1.0F);
      colour += share * parts_of(source_colours.at(source));
      total += share;
    }
    append(points, std::isnan(total) ? parts_of(missing_colour)
                                     : Eigen::Array3f(colour / std::max(total, 1.0F)));
  }
  return png_url(points, width, shares.rows() / width, {});
}

}  // namespace orthant::report
