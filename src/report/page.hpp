#pragma once

#include <string>

#include "report/content.hpp"

namespace orthant::report {

/// One HTML page that needs no other file, and runs no script.
std::string page(const Content& content, int threads);

}  // namespace orthant::report
