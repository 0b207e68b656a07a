#include "samples/reader.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace orthant::samples {

Reader::Reader(const Source& source, const kernels::Scaling& scaling)
    : source_(source),
      scaling_(scaling),
      bad_counts_(source.channels()),
      first_bad_(source.channels(), source.share().total_samples) {}

void Reader::load(Run run) {
  run_start_ = source_.share().start(run.first_block);
  run_ = source_.read(run_start_, source_.share().start(run.end_block) - run_start_, run_buffer_);
  roles_ = source_.roles(run_start_, run_.samples);
}

CleanBlock Reader::block(Index index, const Placement* earlier) {
  const Index first = source_.share().start(index);
  const kernels::Rows raw = run_.slice(first - run_start_, source_.share().length(index));
  const bool is_finite = kernels::all_finite(raw);
  const bool repeats = earlier != nullptr && earlier->fitted < earlier->eligible;
  if (is_finite && roles_.empty() && !repeats) return {raw, Placement(raw.samples)};

  Placement placement = arrange(raw, first, is_finite);
  if (repeats) placement = *earlier;
  const Index bytes = raw.sample_bytes();
  const kernels::Rows rows{clean_buffer_.reserve(raw.samples * bytes), raw.precision, raw.channels,
                           placement.kept};
  for (Index slot = 0; slot < placement.kept; ++slot)
    std::memcpy(clean_buffer_.data() + slot * bytes, raw.slice(placement.place(slot), 1).data,
                bytes);
  // What is left to mend lies in channels that do not count.
  if (!is_finite && !kernels::all_finite(rows)) {
    kernels::with_type(raw.precision, [&]<class T>(T) {
      T* const values = reinterpret_cast<T*>(clean_buffer_.data());
      std::replace_if(
          values, values + rows.samples * rows.channels, [](T x) { return !std::isfinite(x); },
          T{0});
    });
  }
  return {rows, std::move(placement)};
}

bool Reader::is_valid(const kernels::Rows& sample, Index number) {
  if (kernels::all_finite(sample)) return true;
  bool valid = true;
  for (Index j = 0; j < sample.channels; ++j) {
    if (scaling_.scale[j] == 0 || std::isfinite(sample.at(0, j))) continue;
    valid = false;
    ++bad_counts_[j];
    first_bad_[j] = std::min(first_bad_[j], number);
  }
  return valid;
}

Placement Reader::arrange(const kernels::Rows& raw, Index first, bool is_finite) {
  Placement placement;
  std::vector<std::uint16_t> ineligible;
  for (Index t = 0; t < raw.samples; ++t) {
    const Role role = roles_.empty() ? Role::fitted : roles_[first - run_start_ + t];
    masked_ += role == Role::masked ? 1 : 0;
    if (role == Role::masked || !(is_finite || is_valid(raw.slice(t, 1), first + t))) continue;
    (role == Role::fitted ? placement.places : ineligible).push_back(static_cast<std::uint16_t>(t));
  }
  placement.fitted = placement.eligible = std::ssize(placement.places);
  placement.places.insert(placement.places.end(), ineligible.begin(), ineligible.end());
  placement.kept = std::ssize(placement.places);

  if (placement.fitted == raw.samples) placement.places = {};
  return placement;
}

}  // namespace orthant::samples
