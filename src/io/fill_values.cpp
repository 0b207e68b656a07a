#include "io/fill_values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace orthant::io {
namespace {

/// The largest counts, such as 65535, are not among them: those are saturation.
bool is_customary(double value) {
  // The last two are NetCDF's and GDAL's own.
  constexpr std::array<float, 9> customary{
      -999,     -999.9F,     -9999,
      -9999.9F, -99999,      -32767,
      -32768,   9.96921e36F, std::numeric_limits<float>::lowest()};
  return std::abs(value) <= std::numeric_limits<float>::max() &&
         std::count(customary.begin(), customary.end(), static_cast<float>(value)) > 0;
}

}  // namespace

void FillValues::replace_by_nan(void* values, const kernels::Rows& rows) const {
  kernels::with_type(rows.precision, [&]<class T>(T) {
    constexpr T none = std::numeric_limits<T>::quiet_NaN();
    T* const begin = static_cast<T*>(values);
    T* const end = begin + rows.samples * rows.channels;
    const Index count = std::ssize(channels_);
    if (given_.value_or(0) != 0) std::replace(begin, end, static_cast<T>(*given_), none);
    if (count < 3 && given_ != 0) return;
    // Two channels seldom agree, so this costs one comparison a sample.
    const Index first = channels_[count / 3];
    const Index second = channels_[2 * count / 3];
    for (T* row = begin; row < end; row += rows.channels) {
      const T value = row[first];
      if (value != row[second] || !(value == 0 ? given_ == 0 : is_customary(value))) continue;
      const Index alike = std::count_if(channels_.begin(), channels_.end(), [&](Index j) {
        return row[j] == value || std::isnan(row[j]);
      });
      if (value == 0 ? alike == count : 2 * alike > count) std::fill_n(row, rows.channels, none);
    }
  });
}

}  // namespace orthant::io
