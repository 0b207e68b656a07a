#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <orthant/error.hpp>
#include <orthant/table.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace orthant {

using Shape = std::vector<Index>;

/// A rectangular part of an array.
struct Box {
  Shape start;
  Shape extent;
};

/// A number in this machine's byte order: an integer of 1 to 8 bytes, or a float of 2 to 8.
struct ValueType {
  enum class Kind { floating, signed_integer, unsigned_integer };
  Kind kind = Kind::floating;
  Index bytes = 4;

  bool operator==(const ValueType&) const = default;
};

template <class T>
inline constexpr ValueType value_type_of{std::is_floating_point_v<T> ? ValueType::Kind::floating
                                         : std::is_signed_v<T> ? ValueType::Kind::signed_integer
                                                               : ValueType::Kind::unsigned_integer,
                                         sizeof(T)};

/// How stored values become physical ones: a fill value becomes NaN, and any other becomes
/// stored * factor * channel_factors[channel] + offset.
struct Packing {
  std::vector<double> fills;
  /// First added to negative values, for unsigned ones that are stored as signed.
  double wrap = 0;
  double factor = 1;
  /// Empty for all ones.
  std::vector<double> channel_factors;
  double offset = 0;
  /// The same in words, for the notes.
  std::vector<std::string> steps;
};

/// Where the entries along an axis lie: wavelengths, pixels of a size, or samples at a rate.
struct Coordinate {
  /// Such as "wavelength" and "nm"; either may be empty.
  std::string name;
  std::string unit;
  /// Each entry's position; if it is empty, they are evenly spaced.
  std::vector<double> values;
  double first = 0;
  double step = 1;

  double at(Index entry) const {
    return values.empty() ? first + step * static_cast<double>(entry) : values[entry];
  }
};

/// What is known of an array. Only the shape and the type are needed.
struct ArrayInfo {
  Shape shape;
  ValueType type;
  /// For messages, and for the result's list of inputs.
  std::string name = "the samples";
  /// The shape of the pieces that can only be decoded whole; empty if any box is cheap to read.
  Shape chunks;
  /// One per axis, or none; a name may be empty.
  std::vector<std::string> axis_names;
  /// Those that the format marks as such, ascending.
  std::vector<Index> channel_axes;
  /// Whether what its author saw as the last axis comes first, as in MATLAB's files.
  bool is_reversed = false;
  std::vector<std::string> channel_names;
  /// Whether the first channel only counts the samples, as a time column does.
  bool has_index_channel = false;
  Packing packing;
  /// The absolute path of the file that holds it, if any.
  std::string file;
  /// One per axis, or none.
  std::vector<std::optional<Coordinate>> coordinates;
};

/// Anything that holds samples: a dataset in a file, a caller's memory, or a callback. A rank asks
/// only for the boxes that it needs.
class ORTHANT_API Array {
 public:
  virtual ~Array() = default;

  const ArrayInfo& info() const { return info_; }
  /// Writes a box's values, row by row, in the array's own type. Several threads may call at once.
  virtual void read(const Box& box, void* values) const = 0;

  /// Says before each job how many decoded chunks to keep, so that none is decoded twice. Those of
  /// an earlier job may be out of date.
  virtual void keep_chunks(Index /*count*/) {}
  /// Empty unless there is a name for each of `count` channels.
  virtual std::vector<std::string> channel_names(Index count) const;
  /// Every file that its values or labels come from. No output replaces one of them.
  virtual std::vector<std::string> files() const { return {info_.file}; }
  /// One per axis, or none.
  virtual std::vector<std::optional<Coordinate>> axis_coordinates() const {
    return info_.coordinates;
  }

 protected:
  ArrayInfo info_;
};

/// Views memory that must outlive the array's use. Nothing is copied.
/// @param strides In bytes, of any sign; by default row by row without gaps.
ORTHANT_API std::shared_ptr<Array> view_array(const void* values, ArrayInfo info,
                                              Shape strides = {});

template <class T>
requires std::is_arithmetic_v<T> std::shared_ptr<Array> view_array(const T* values, Shape shape,
                                                                   Shape strides = {}) {
  return view_array(values, ArrayInfo{std::move(shape), value_type_of<T>}, std::move(strides));
}

/// Gets its values from `read`, which works as `Array::read` does, but is called by one thread at a
/// time. If `info` gives chunks, each call asks for one of them.
ORTHANT_API std::shared_ptr<Array> callback_array(ArrayInfo info,
                                                  std::function<void(const Box&, void*)> read);

/// Opens FILE or FILE:/dataset, in any format of this build. Local. Throws `InputError`.
ORTHANT_API std::shared_ptr<Array> open_array(const std::string& location);

/// "HDF5, .npy, ..."
ORTHANT_API std::string format_names();

}  // namespace orthant
