#include "samples/spread_source.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace orthant::samples {

SpreadSource::SpreadSource(const parallel::Ranks& comm, const Source& own)
    : comm_(comm), own_(own), name_(comm.on_root([&] { return own.name(); })) {
  const auto first =
      comm.on_root([&] { return std::pair(own.channels(), own.unwanted_channels()); });
  comm.fail_together([&] {
    if (own.channels() != first.first)
      throw InputError(fmt::format("rank {} has {} channels, and rank 0 has {}", comm.rank(),
                                   own.channels(), first.first));
    if (own.unwanted_channels() != first.second)
      throw InputError(
          fmt::format("rank {} leaves out other channels than rank 0; give all the same `channels`",
                      comm.rank()));
  });
  const std::vector<Index> held = boundaries(comm.all_gather(own.share().total_samples));
  first_held_ = held[comm.rank()];
  end_held_ = held[comm.rank() + 1];
  share_ = Share::even(held.back(), own.channels(), 0, 1);
  share_.first_block = ceil_div(first_held_, share_.block_samples);
  share_.end_block = ceil_div(end_held_, share_.block_samples);
  sent_ = boundaries(
      comm.all_gather(std::min(share_.start(share_.first_block), end_held_) - first_held_));
  fetched_ = boundaries(
      comm.all_gather(share_.blocks() > 0 ? share_.start(share_.end_block) - end_held_ : 0));
}

void SpreadSource::fetch() {
  const int me = comm_.rank();
  const Index count = sent_[me + 1] - sent_[me];
  std::vector<double> values;
  std::vector<Role> own_roles;
  comm_.fail_together([&] {
    fetched_roles_.resize(fetched_[me + 1] - fetched_[me]);
    fetched_values_.resize(fetched_roles_.size() * channels());
    values.resize(count * channels());
    if (count == 0) return;
    kernels::Buffer buffer;
    kernels::copy_rows(own_.read(0, count, buffer), values.data(), channels());
    own_roles = own_.roles(0, count);
    own_roles.resize(count, Role::fitted);
  });
  comm_.repartition(values.data(), sent_, fetched_values_.data(), fetched_,
                    channels() * sizeof(double));
  comm_.repartition(own_roles.data(), sent_, fetched_roles_.data(), fetched_, sizeof(Role));
}

Index SpreadSource::own_count(Index first, Index count) const {
  return std::min(count, end_held_ - first);
}

kernels::Rows SpreadSource::read(Index first, Index count, kernels::Buffer& buffer) const {
  const Index own = own_count(first, count);
  if (own == count) return own_.read(first - first_held_, count, buffer);
  kernels::Buffer own_buffer;
  auto* const joined = buffer.reserve_for<double>(count * channels());
  kernels::copy_rows(own_.read(first - first_held_, own, own_buffer), joined, channels());
  std::copy_n(fetched_values_.begin(), (count - own) * channels(), joined + own * channels());
  return {joined, Precision::float64, channels(), count};
}

std::vector<Role> SpreadSource::roles(Index first, Index count) const {
  const Index own = own_count(first, count);
  std::vector<Role> all = own_.roles(first - first_held_, own);
  if (own == count) return all;
  all.resize(own, Role::fitted);
  all.insert(all.end(), fetched_roles_.begin(), fetched_roles_.begin() + count - own);
  return all;
}

void SpreadSource::return_outputs(Index width, Precision precision,
                                  const std::function<void(const Sink&)>& emit,
                                  const Sink& sink) const {
  const Index row_bytes = width * kernels::bytes_per_value(precision);
  const Index count = sent_[comm_.rank() + 1] - sent_[comm_.rank()];
  std::vector<std::byte> borrowed(fetched_roles_.size() * row_bytes);
  std::vector<std::byte> returned(count * row_bytes);
  emit([&](Index first, const kernels::Rows& rows) {
    const Index own = own_count(first, rows.samples);
    sink(first - first_held_, rows.slice(0, own));
    std::copy_n(static_cast<const std::byte*>(rows.slice(own, 0).data),
                (rows.samples - own) * row_bytes, borrowed.begin());
  });
  comm_.repartition(borrowed.data(), fetched_, returned.data(), sent_, row_bytes);
  comm_.fail_together([&] {
    if (count > 0) sink(0, {returned.data(), precision, width, count});
  });
}

}  // namespace orthant::samples
