#pragma once

#include <string>

#include "report/content.hpp"
#include "report/distribution.hpp"

/// The report's figures, as HTML.
namespace orthant::report {

/// A map, or a trace.
std::string source_figure(const Content& content, Index source, const Distribution& distribution);
std::string mixing_figure(const Content& content, Index source);
std::string histogram_figure(const Content& content, Index source,
                             const Distribution& distribution);

std::string spectrum_figure(const Content& content);
std::string convergence_figures(const Content& content);

}  // namespace orthant::report
