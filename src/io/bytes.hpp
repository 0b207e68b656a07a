#pragma once

#include <orthant/table.hpp>
#include <string>
#include <string_view>

/// Plain files. All of it is local.
namespace orthant::io {

/// The first bytes of a file, or all of them; none if it cannot be read.
std::string read_bytes(const std::string& path, Index most);
/// Writes a file through to the disk. Throws `Error`.
void write_bytes(const std::string& path, std::string_view bytes);
/// Waits until the disk has what this node wrote to a file or a folder. Throws `Error`.
void flush_to_disk(const std::string& path);

}  // namespace orthant::io
