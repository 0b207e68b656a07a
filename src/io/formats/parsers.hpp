#pragma once

#include <string>
#include <string_view>

#include "io/array.hpp"

/// The parsers that are Orthant's own, and so are fuzzed. They throw `InputError`.
namespace orthant::io {

/// What a .npy file's first bytes say.
struct NpyHeader {
  char kind = 0;  ///< f, i, u or b
  int value_bytes = 0;
  bool is_big_endian = false;
  bool is_fortran_order = false;
  Shape shape;
  Index data_offset = 0;
};
NpyHeader parse_npy_header(std::string_view bytes, const std::string& place);

/// A row per sample and a column per channel.
std::shared_ptr<Array> parse_text(std::string_view text, const std::string& place);

}  // namespace orthant::io
