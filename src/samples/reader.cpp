#include "samples/reader.hpp"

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
}

CleanBlock Reader::block(Index index, const Placement* earlier) {
  const Index first = source_.share().start(index);
  const kernels::Rows raw = run_.slice(first - run_start_, source_.share().length(index));
  const auto without_invalid = [&]<class T>(T) { return compact<T>(raw, first); };
  CleanBlock clean = kernels::all_finite(raw) ? CleanBlock{raw, {raw.samples}}
                                              : kernels::with_type(raw.precision, without_invalid);
  if (earlier == nullptr || earlier->held_out == 0) return clean;

  std::vector<Index> slot_of(raw.samples);
  for (Index slot = 0; slot < clean.placement.kept; ++slot)
    slot_of[clean.placement.place(slot)] = slot;
  const Index bytes = raw.sample_bytes();
  std::byte* const rows = order_buffer_.reserve(earlier->kept * bytes);
  for (Index slot = 0; slot < earlier->kept; ++slot)
    std::memcpy(rows + slot * bytes, clean.rows.slice(slot_of[earlier->place(slot)], 1).data,
                bytes);
  return {{rows, raw.precision, raw.channels, earlier->kept}, *earlier};
}

template <class T>
CleanBlock Reader::compact(const kernels::Rows& raw, Index first_sample) {
  const Index d = raw.channels;
  T* const clean = clean_buffer_.reserve_for<T>(raw.samples * d);
  Placement placement;
  for (Index t = 0; t < raw.samples; ++t) {
    const kernels::Rows sample = raw.slice(t, 1);
    T* const copy = clean + placement.kept * d;
    std::copy_n(static_cast<const T*>(sample.data), d, copy);
    bool valid = true;
    for (Index j = kernels::all_finite(sample) ? d : 0; j < d; ++j) {
      if (std::isfinite(copy[j])) continue;
      copy[j] = 0;
      if (scaling_.scale[j] == 0) continue;
      valid = false;
      ++bad_counts_[j];
      first_bad_[j] = std::min(first_bad_[j], first_sample + t);
    }
    if (!valid) continue;
    placement.places.push_back(static_cast<std::uint16_t>(t));
    ++placement.kept;
  }
  return {{clean, raw.precision, d, placement.kept}, std::move(placement)};
}

}  // namespace orthant::samples
