#pragma once

#include <array>
#include <orthant/table.hpp>

/// Every number on which the default's decisions about non-negative data rest, but for
/// `kernels::DirectionWeight`. docs/mixtures.md has the error with each halved and doubled.
namespace orthant::mixture {

/// Data, or a mixing column, is signed if its negative part is more than this share of its length.
/// A subtracted baseline leaves less; signed data about zero has 0.7.
constexpr double most_negative_part = 0.25;
/// Noise leaves less than this of it in data that is never negative.
constexpr double least_negative_data = 0.005;
/// And a good fit leaves less than this in a non-negative column: 3 degrees.
constexpr double most_column_error = 0.05;
/// Outputs are independent up to this mean mutual information of a pair, in nats: that of Gaussians
/// which correlate by 0.4. Pictures, sounds and noisy outputs of independent sources stay below it.
constexpr double most_mutual_information = 0.08;
/// Two solutions are the same within this mean angle, in degrees.
constexpr double same_answer = 3;
/// Channels are weighted by their noise if its variance differs between them by this ratio; less
/// could be chance, and would change little.
constexpr double uneven_noise = 2;
/// A flat dark level must explain all but this share of the mean that the sources leave over.
constexpr double most_unexplained_level = 0.05;

/// Noise per channel, and zeros among the channels, can be told from the signal only with this many
/// channels for each source.
constexpr Index channels_per_source = 3;
/// Samples with less than this share of the typical weight are background, and lie anywhere.
constexpr double least_weight = 0.1;
/// A face is examined in a layer of this share of the cone's height.
constexpr double face_layer = 0.025;

/// The share of the samples that is averaged into the k purest: enough to thin out their noise.
constexpr double pure_share = 0.01;
/// A cluster of pure samples reaches no further than this towards the other materials.
constexpr double widest_cluster = 0.4;
/// What a material must explain of a sample's misfit to count as present: little in designed
/// mixtures, and several times the misfit in scenes, whose materials vary. Each is tried.
inline constexpr std::array<double, 3> sparsities{0.1, 1.0, 3.0};
/// Of Student's distribution, for the distance from a face: real misfits have heavy tails.
constexpr double degrees_of_freedom = 4;
/// A search ends when no column turns further in a step, in radians: the errors that the model
/// leaves on measured data are fifty times larger.
constexpr double default_tolerance = 5e-4;
/// An evidence of one nat a point is known to about this. Ties go to the candidate that assumes
/// less.
constexpr double tie_margin = 0.05;
/// Smooth spectra trace a curve, which any cone can be made to touch. So the channels overrule the
/// samples only if their evidence is greater by a margin of this many nats, or this many times the
/// samples'; or if this share of them is pure, and their cone costs the samples less than that
/// margin.
constexpr double least_purity = 0.1;
constexpr double overruling_margin = 1.5;
/// Candidates whose evidence is within this many nats a point of the best are its rivals.
constexpr double rival_margin = 0.25;
/// Below this evidence the data lies in a small part of the cone, which then has no say.
constexpr double least_evidence = -0.5;

/// Trials run on this many points, which show a share of 1% to a quarter of itself.
constexpr Index trial_points = 2000;
/// The variance of a direction where there is no noise: that of float32's rounding, amplified.
constexpr double least_variance = 1e-8;

}  // namespace orthant::mixture
