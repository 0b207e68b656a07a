#pragma once

#include <string>

#include "report/chart.hpp"
#include "report/look.hpp"

/// The figures by which a fit is judged, as HTML. Each is empty if the file lacks its numbers.
namespace orthant::report {

std::string histogram_figure(const Look& look, Size size);
std::string eigenvalue_figure(const Content& content);
std::string convergence_figures(const Content& content);

}  // namespace orthant::report
