#include "base/archive.hpp"

#include <orthant/error.hpp>
#include <sstream>

namespace orthant {

std::string Archive::pack(const List& list) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive packer(stream);
  Archive archive;
  archive.packer_ = &packer;
  list(archive);
  return std::move(stream).str();
}

void Archive::unpack(const std::string& bytes, const List& list) {
  std::istringstream stream(bytes);
  cereal::BinaryInputArchive unpacker(stream);
  Archive archive;
  archive.unpacker_ = &unpacker;
  try {
    list(archive);
  } catch (const cereal::Exception&) {
    throw Error("a saved state is cut short");
  }
}

}  // namespace orthant
