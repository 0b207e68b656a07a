#pragma once

#include <string>
#include <vector>

#include "report/look.hpp"

/// The parts of the page that show the result, as HTML. One that would say nothing is empty.
namespace orthant::report {

/// @param looks Of each source that is shown.
std::string overview_section(const Content& content, const std::vector<Look>& looks, int threads);
std::string composite_section(const Content& content, const std::vector<Look>& looks);
std::string spectra_section(const Content& content);
std::string residual_section(const Content& content);
std::string offset_section(const Content& content);
std::string sources_section(const Content& content, const std::vector<Look>& looks, int threads);

}  // namespace orthant::report
