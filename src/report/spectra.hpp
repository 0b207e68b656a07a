#pragma once

#include <string>

#include "report/chart.hpp"
#include "report/content.hpp"

/// What lies along the channels, as charts in HTML. Channels that were not used leave a gap.
namespace orthant::report {

/// One of `Content::columns`.
std::string spectrum_of(const Content& content, Index source, Size size, bool has_axes);
/// The leading ones, overlaid; and again at one height, if their sizes differ much.
std::string spectra_figures(const Content& content, Index count);
/// The same where each channel is a mixture: as stacked bars, if they are few.
std::string amounts_figures(const Content& content, Index count);
/// Beside the data's mean, which shows whether it matters.
std::string offset_figure(const Content& content);

}  // namespace orthant::report
