#pragma once

#include <span>
#include <string>

#include "report/look.hpp"

/// Samples along two or more axes, as pictures in HTML. `side` is the longer one, in pixels.
namespace orthant::report {

/// With its scale of colours and, if the size of a pixel is known, of length.
std::string map_of(const Panel& panel, const Look& look, int side);
/// @param looks Of the leading sources, at most one for each colour.
std::string composite_of(const Panel& panel, std::span<const Look> looks, int side);
int width_of_map(const Panel& panel, int side);

/// In plain text: what the maps span, and what they leave out.
std::string about_maps(const Panel& panel);

}  // namespace orthant::report
