#pragma once

/// Where each check begins to doubt. docs/checking.md says the same in words.
namespace orthant::verdict {

/// Of Jarque and Bera's statistic. A Gaussian exceeds this once in 20,000 times; but a search among
/// k directions finds some departure by chance, and adds 2, the statistic's mean, for each.
constexpr double gaussian_departure = 20;
/// With more samples than this, a departure too slight to separate sources by would count.
constexpr double most_telling_samples = 1e5;

/// n samples of which m hold all the variance have a kurtosis of n / m. Fewer than this many may as
/// well be faults as a source.
constexpr double handful = 10;

/// Below zero by more than this many deviations is more than the blur of an edge.
constexpr double clearly_negative = 0.2;
/// A lower tail that reaches this part of the upper one's length is a second side, and no edge.
constexpr double second_side = 0.4;
/// A source whose lowest values stay this many deviations above zero does not rest on it.
constexpr double afloat = 0.5;

/// Sources that correlate by this share a tenth of their variance.
constexpr double most_correlation = 0.3;
/// Chance gives the most extreme of a million pairs a correlation of five standard errors.
constexpr double most_standard_errors = 6;

/// A column with this part of its length below zero is 6 degrees from any non-negative one.
constexpr double most_negative_part = 0.1;
/// Likewise for the data, beyond what noise explains. It is far less, as other sources hide most of
/// a column that truly is negative.
constexpr double most_negative_data = 0.01;
/// In degrees. Spectra of one material vary by about as much.
constexpr double collapsed_angle = 3;
/// The squared length of a combination of unit columns that is only the rounding of a table of five
/// digits.
constexpr double least_independence = 1e-10;
/// In degrees. Equal amounts of columns so far apart leave only a quarter of their length.
constexpr double opposed_angle = 150;

/// The share of something that is too large to pass over: of the variance, left unexplained though
/// it is no noise; or of a source's samples or the data's power, below zero.
constexpr double notable_share = 0.05;
/// Known spectra that are 6 degrees off leave this share. More, beyond the noise, is a missing one.
constexpr double least_missing_share = 0.01;
/// Eigenvalues of noise lie close together, so what precedes such a fall is no noise.
constexpr double clear_gap = 10;

/// Shade and slope change a pixel's brightness by less than this factor, in all but this share of a
/// scene. Fractions would give the difference to the darkest or the brightest endmember.
constexpr double most_sum = 2;
constexpr double most_unclosed_share = 0.25;

/// In degrees, as a mean over the sources, or twice this for one. Rivals so far away tell another
/// story of the data.
constexpr double most_ambiguity = 15;

}  // namespace orthant::verdict
