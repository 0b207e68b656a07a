#pragma once

#include <string>

#include "report/content.hpp"

namespace orthant::io {

/// Reads a bounded part of a result. Throws `InputError`.
report::Content read_report_content(const std::string& path);

}  // namespace orthant::io
