#include "prepare/survey.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <orthant/error.hpp>

#include "base/random.hpp"
#include "base/statistics.hpp"
#include "samples/pass.hpp"

namespace orthant::prepare {
using samples::Role;
using samples::Source;
using samples::Store;
using samples::Team;

namespace {

/// A power of two, so that scaling by it is exact.
double scale_for(double spread) {
  return spread > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(spread), -1000, 1000)) : 1.0;
}

/// The median and range of each channel's first values.
kernels::Scaling guess_scaling(const kernels::Rows& rows, const std::vector<Role>& roles) {
  kernels::Scaling scaling;
  for (Index j = 0; j < rows.channels; ++j) {
    std::vector<double> values;
    for (Index t = 0; t < rows.samples; ++t)
      if (std::isfinite(rows.at(t, j)) && (roles.empty() || roles[t] == Role::fitted))
        values.push_back(rows.at(t, j));
    if (values.empty()) values.push_back(0);
    const double middle = upper_median(values);
    const double range = std::ranges::max(values) / 2 - std::ranges::min(values) / 2;
    scaling.shift.push_back(middle);
    scaling.scale.push_back(scale_for(range > 0 ? range : std::abs(middle)));
  }

  return scaling;
}

kernels::Scaling first_scaling(const Team& team, const Source& source) {
  kernels::Scaling scaling = from_first_samples(team.comm, source, guess_scaling);
  for (const Index j : source.unwanted_channels()) scaling.shift[j] = scaling.scale[j] = 0;
  return scaling;
}

struct BadValues {
  std::vector<Index> counts;
  std::vector<Index> first_samples;
};

/// One read: fills in the count and the moments for the survey's scaling.
BadValues measure(const Team& team, const Source& source, Store* cache, Survey& result) {
  const auto timing = team.comm.spend(Activity::read);
  const Index d = source.channels();
  samples::PerThread<samples::Reader> readers(
      team.threads, [&] { return samples::Reader(source, result.scaling); });
  samples::PerThread<kernels::Ingester> ingesters(
      team.threads, [&] { return kernels::Ingester(result.scaling); });
  const Index squares = result.is_wide ? d : d * d;
  const auto add_block = [&](int thread, samples::Run run, Index index, std::span<double> sums) {
    if (index == run.first_block) readers[thread].load(run);
    const samples::CleanBlock clean =
        readers[thread].block(index, cache != nullptr ? &cache->placement(index) : nullptr);
    const kernels::Block kept =
        cache != nullptr ? cache->place(index, clean.placement) : kernels::Block{};
    if (clean.placement.fitted == clean.placement.kept) {
      ingesters[thread].ingest(clean.rows, kept, sums.first(squares + d));
    } else {
      ingesters[thread].ingest(clean.rows, kept);
      ingesters[thread].ingest(clean.rows.slice(0, clean.placement.fitted), {},
                               sums.first(squares + d));
    }
    if (cache != nullptr) cache->save(index, kept);
    sums[squares + d] = static_cast<double>(clean.placement.fitted);
    sums[squares + d + 1] = static_cast<double>(clean.rows.samples);
    Random random(0, Random::Purpose::checksum, index);
    for (const double sum : sums.subspan(squares, d)) sums.back() += random.uniform() * sum;
  };
  std::vector<double> sums =
      sum_blocks(team, source.share(), d * Index{sizeof(float)}, squares + d + 3, add_block);
  result.checksum = sums.back();
  result.valid_samples = static_cast<Index>(sums[squares + d + 1]);
  result.fitted_samples = static_cast<Index>(sums[squares + d]);
  samples::Averages averages(std::move(sums), std::max<Index>(result.fitted_samples, 1));
  if (result.is_wide) {
    result.variances = averages.vector(d);
    result.moments.mean = averages.vector(d);
    result.variances -= result.moments.mean.cwiseAbs2();
  } else {
    result.moments = samples::read_moments(std::move(averages), d);
    result.variances = result.moments.covariance.diagonal();
  }
  ++result.reads;
  result.masked_samples = 0;

  BadValues bad{std::vector<Index>(d), std::vector<Index>(d, source.share().total_samples)};
  readers.for_each([&](const samples::Reader& reader) {
    result.masked_samples += reader.masked();
    for (Index j = 0; j < d; ++j) {
      bad.counts[j] += reader.bad_counts()[j];
      bad.first_samples[j] = std::min(bad.first_samples[j], reader.first_bad()[j]);
    }
  });
  team.comm.sum({&result.masked_samples, 1});
  team.comm.sum(bad.counts);
  team.comm.min(bad.first_samples);
  return bad;
}

/// Leaves out the channels that have no finite value, and tells whether there were any.
bool drop_dead_channels(const BadValues& bad, Index samples, Survey& result) {
  std::vector<Index> dead;
  for (Index j = 0; j < std::ssize(bad.counts); ++j) {
    if (bad.counts[j] < samples) continue;
    dead.push_back(j);
    result.scaling.scale[j] = 0;
  }
  if (!dead.empty())
    result.notes.push_back(fmt::format("channel{} {}: no finite value; left out",
                                       dead.size() > 1 ? "s" : "", fmt::join(dead, ", ")));
  return !dead.empty();
}

/// Recentres and rescales the channels for which the scaling wasted digits or nearly left
/// float32's range, and tells whether there were any.
bool improve_scaling(Survey& result) {
  const Vector mean = result.mean();
  bool changed = false;
  for (Index j = 0; j < mean.size(); ++j) {
    const double centre = std::abs(result.moments.mean(j));
    const double spread = std::sqrt(std::max(result.variances(j), 0.0));
    const double size = std::max(centre, spread);
    if (size == 0 || (centre <= 30 * spread && size > 1e-12 && size < 1e12)) continue;
    result.scaling.shift[j] = mean(j);
    result.scaling.scale[j] *= scale_for(std::max(spread, 1e-8 * centre));
    changed = true;
  }
  return changed;
}

std::string describe_first(const BadValues& bad, const Source& source) {
  const auto first = std::min_element(bad.first_samples.begin(), bad.first_samples.end());
  return fmt::format("the first is sample {}, channel {}", source.describe_sample(*first),
                     first - bad.first_samples.begin());
}

Vector inverse_scales(const kernels::Scaling& scaling) {
  return reciprocals(to_vector(scaling.scale));
}

}  // namespace

Vector Survey::mean() const {
  return to_vector(scaling.shift) + moments.mean.cwiseProduct(inverse_scales(scaling));
}

Vector Survey::deviation() const {
  return variances.cwiseMax(0).cwiseSqrt().cwiseProduct(inverse_scales(scaling));
}

Survey survey(const Team& team, const Source& source, Store* cache, bool is_wide,
              bool stops_at_gaps) {
  if (source.share().total_samples < 2)
    throw InputError(fmt::format("{}: {} samples are too few to separate", source.name(),
                                 source.share().total_samples));
  Survey result{.scaling = first_scaling(team, source), .is_wide = is_wide};
  BadValues bad = measure(team, source, cache, result);
  const Index samples = source.share().total_samples - result.masked_samples;
  const Index wanted = source.channels() - std::ssize(source.unwanted_channels());
  const bool all_dead = std::count(bad.counts.begin(), bad.counts.end(), samples) >= wanted;
  if (!all_dead && drop_dead_channels(bad, samples, result))
    bad = measure(team, source, cache, result);
  for (Index j = 0; j < source.channels(); ++j)
    if (result.scaling.scale[j] == 0) result.dead_channels.push_back(j);
  if (stops_at_gaps && !all_dead && result.valid_samples < samples) return result;
  if (result.valid_samples < 2 && samples >= 2)
    throw InputError(fmt::format(
        "{}: {} of {} samples hold a NaN, an infinity or a fill value ({}), which leaves nothing "
        "to "
        "fit; leave out the channels with gaps by `channels`",
        source.name(), samples - result.valid_samples, samples, describe_first(bad, source)));
  if (result.fitted_samples < 2)
    throw InputError(
        source.name() +
        ": the mask leaves nothing to fit; its non-zero entries are the samples to keep");
  if (!result.variances.allFinite())
    throw InputError(fmt::format(
        "{}: the values span more than 150 orders of magnitude; replace fill values by NaN",
        source.name()));
  if (improve_scaling(result)) measure(team, source, cache, result);
  if (result.valid_samples < samples)
    result.notes.push_back(
        fmt::format("{} of {} samples hold a NaN, an infinity or a fill value ({}); they are left "
                    "out and get NaN sources",
                    samples - result.valid_samples, samples, describe_first(bad, source)));
  return result;
}

Survey survey_with(const Team& team, const Source& source, kernels::Scaling scaling, bool is_wide) {
  Survey result{.scaling = std::move(scaling), .is_wide = is_wide};
  measure(team, source, nullptr, result);
  return result;
}

}  // namespace orthant::prepare
