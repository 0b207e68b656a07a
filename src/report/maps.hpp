#pragma once

#include <span>
#include <string>

#include "report/chart.hpp"
#include "report/look.hpp"

/// Samples along two or more axes, as pictures in HTML. Each fills the width or the height of its
/// box.
namespace orthant::report {

/// With its scale of colours and, if the size of a pixel is known, of length.
std::string map_of(const Panel& panel, const Look& look, Size box);
/// Whether even their lower quartiles fill a composite, which would then be of one colour. It
/// begins at those quartiles instead.
bool overlap_everywhere(std::span<const Look> looks);
/// @param looks Of the leading sources, at most one for each colour.
std::string composite_of(const Panel& panel, std::span<const Look> looks, Size box);
int width_of_map(const Panel& panel, Size box);

/// In plain text: what the maps span, and what they leave out.
std::string about_maps(const Panel& panel);

}  // namespace orthant::report
