#include "parallel/ranks.hpp"

#include <algorithm>
#include <new>
#include <orthant/error.hpp>
#include <string>

namespace orthant::parallel {
namespace {

/// How the rows that `rank` has in the partition `own` fall into each share of `other`.
std::vector<Index> overlaps(std::span<const Index> own, int rank, std::span<const Index> other) {
  const auto local = [&](Index row) { return std::clamp(row, own[rank], own[rank + 1]); };
  std::vector<Index> counts;
  for (std::size_t r = 0; r + 1 < other.size(); ++r)
    counts.push_back(local(other[r + 1]) - local(other[r]));
  return counts;
}

}  // namespace

void Ranks::sum(OrderFreeSum& sums) const {
  const auto timing = spend(Activity::reduction);
  comm_.merge(std::as_writable_bytes(sums.cells()));
}

void Ranks::sum(std::span<Index> values) const {
  const auto timing = spend(Activity::reduction);
  comm_.sum(values);
}

void Ranks::min(std::span<Index> values) const {
  const auto timing = spend(Activity::reduction);
  comm_.min(values);
}

std::vector<Index> Ranks::all_gather(Index value) const {
  std::vector<Index> values(size_);
  values[rank_] = value;
  sum(values);
  return values;
}

void Ranks::repartition(const void* rows, std::span<const Index> from, void* received,
                        std::span<const Index> to, std::size_t row_bytes) const {
  exchange(rows, overlaps(from, rank_, to), received, overlaps(to, rank_, from), row_bytes);
}

void Ranks::exchange(const void* rows, std::span<const Index> sent_counts, void* received,
                     std::span<const Index> received_counts, std::size_t row_bytes) const {
  const auto timing = spend(Activity::reduction);
  comm_.exchange(rows, sent_counts, received, received_counts, row_bytes);
}

void Ranks::broadcast_listed(const Archive::List& list, int sender) const {
  std::string message = rank_ == sender ? Archive::pack(list) : "";
  {
    const auto timing = spend(Activity::reduction);
    std::size_t size = message.size();
    comm_.broadcast(std::as_writable_bytes(std::span(&size, 1)), sender);
    message.resize(size);
    comm_.broadcast(std::as_writable_bytes(std::span(message)), sender);
  }
  if (rank_ != sender) Archive::unpack(message, list);
}

void Ranks::fail_together(const std::function<void()>& body) const {
  enum class Cause { input, stop, other };
  std::pair<Cause, std::string> failure;
  Index first_failed = rank_;
  try {
    body();
    first_failed = size_;
  } catch (const InputError& error) {
    failure = {Cause::input, error.what()};
  } catch (const Stopped& error) {
    failure = {Cause::stop, error.what()};
  } catch (const std::bad_alloc&) {
    failure = {Cause::other, "out of memory; spread the job over more nodes"};
  } catch (const std::exception& error) {
    failure = {Cause::other, error.what()};
  } catch (...) {
    failure = {Cause::other, "a function of the caller threw something other than an exception"};
  }
  min({&first_failed, 1});
  if (first_failed == size_) return;
  broadcast(failure, static_cast<int>(first_failed));
  if (failure.first == Cause::input) throw InputError(failure.second);
  if (failure.first == Cause::stop) throw Stopped(failure.second);
  throw Error(failure.second);
}

}  // namespace orthant::parallel
