#include "report/picture.hpp"

#include <png.h>

#include <algorithm>
#include <cereal/external/base64.hpp>
#include <cmath>
#include <orthant/error.hpp>

namespace orthant::report {
namespace {

constexpr int levels = 255;  // and one more colour, for NaN

std::vector<png_byte> palette(bool is_signed) {
  const Eigen::Array3d white(255, 255, 255);
  const Eigen::Array3d blue(24, 79, 158);
  const Eigen::Array3d red(165, 15, 40);
  std::vector<png_byte> colours;
  for (int level = 0; level < levels; ++level) {
    const double share = level / (levels - 1.0);
    Eigen::Array3d colour = share * white;
    if (is_signed) colour = white + std::abs(2 * share - 1) * ((share < 0.5 ? blue : red) - white);
    for (const double part : colour) colours.push_back(static_cast<png_byte>(std::lround(part)));
  }
  colours.insert(colours.end(), {238, 226, 170});
  return colours;
}

}  // namespace

std::string picture_url(const Eigen::Ref<const Eigen::VectorXf>& values, Index width, double low,
                        double high, bool is_signed) {
  std::vector<png_byte> pixels;
  for (const double value : values) {
    const double share = std::clamp((value - low) / std::max(high - low, 1e-30), 0.0, 1.0);
    pixels.push_back(
        static_cast<png_byte>(std::isfinite(value) ? std::lround(share * (levels - 1)) : levels));
  }
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(width),
                  .height = static_cast<png_uint_32>(values.size() / width),
                  .format = PNG_FORMAT_RGB_COLORMAP,
                  .flags = PNG_IMAGE_FLAG_FAST,
                  .colormap_entries = levels + 1};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<unsigned char> png(size);
  if (png_image_write_to_memory(&image, png.data(), &size, 0, pixels.data(), 0,
                                palette(is_signed).data()) == 0)
    throw Error(std::string("cannot make a picture: ") + image.message);
  return "data:image/png;base64," + cereal::base64::encode(png.data(), size);
}

}  // namespace orthant::report
