// Arbitrary bytes must give a value or an InputError, and nothing else. See run.sh.

#include "io/formats/parsers.hpp"

#include <orthant/error.hpp>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view bytes(data, size);
  try {
    if (bytes.starts_with("\x93NUMPY")) {
      orthant::io::parse_npy_header(bytes, "input");
    } else {
      orthant::io::parse_text(bytes, "input");
    }
  } catch (const orthant::InputError&) {
    return 0;
  }
  return 0;
}
