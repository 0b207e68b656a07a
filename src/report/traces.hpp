#pragma once

#include <span>
#include <string>

#include "report/chart.hpp"
#include "report/look.hpp"

/// Samples along one axis, as charts in HTML: bars if they are few, and otherwise lines.
namespace orthant::report {

/// @param has_x, has_y Whether that axis is drawn.
std::string trace_of(const Panel& panel, const Look& look, Size size, bool has_x = true,
                     bool has_y = true);
/// The trace with a caption; if it is long, also a stretch around its largest value.
std::string trace_figure(const Panel& panel, const Look& look, Size size);
/// In one chart: stacked bars, or lines. Empty if these would hide each other.
std::string traces_together(const Panel& panel, std::span<const Look> looks, Size size);

bool has_bars(const Panel& panel);
/// Whether the samples lie along a wavelength or the like, so that the sources are the spectra.
bool is_along_spectrum(const Panel& panel);
/// In plain text: what the traces span, and what they leave out.
std::string about_traces(const Panel& panel);

}  // namespace orthant::report
