#pragma once

#include <orthant/table.hpp>
#include <string>
#include <string_view>

/// Small pieces of HTML and of text.
namespace orthant::report {

/// As text, within an element or a quoted attribute.
std::string escape(std::string_view text);

/// @param caption Like the body, HTML.
std::string figure(const std::string& body, const std::string& caption);
/// Figures side by side.
std::string row(const std::string& figures);
/// From plain text.
std::string paragraph(const std::string& text);

/// The class that gives an element the colour of a series.
std::string series_class(Index series);
/// A name after a sample of its series' line.
std::string keyed(Index series, const std::string& name);
/// The CSS of all these, and of the page.
std::string style_sheet();

/// For what belongs to no source.
inline constexpr Index plain_series = -1;
inline constexpr Index faint_series = -2;

/// "1 sample", "1,200 samples"
std::string counted(double count, const std::string& noun);
/// "wavelength (nm)"
std::string with_unit(const std::string& name, const std::string& unit);
/// With the digits that tell it from another that lies `span` away.
std::string rounded(double value, double span);

}  // namespace orthant::report
