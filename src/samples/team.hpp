#pragma once

#include <functional>
#include <memory>
#include <orthant/options.hpp>

#include "parallel/ranks.hpp"
#include "samples/backend.hpp"
#include "samples/scratch.hpp"
#include "samples/source.hpp"

namespace orthant::samples {

/// The ranks and threads that work together.
struct Team {
  const parallel::Ranks& comm;
  int threads = 1;
  Storage storage;
  std::function<bool()> should_stop;
  std::shared_ptr<const Backend> backend = std::make_shared<Backend>();
  /// Whether `Samples::without` is to hold nothing out.
  bool keeps_outliers = false;

  /// Called between blocks, where a failure reaches all ranks.
  void stop_if_asked() const {
    if (should_stop && should_stop()) throw Stopped("stopped before the work was done");
  }
};

/// Collective.
Team make_team(const parallel::Ranks& comm, const Options& options);

/// The memory to ask a scheduler for, per rank, so that a fit may use this much of it.
double grant_for(double bytes);

/// Gives every rank what `body` makes of a source's first few samples and their roles. Collective.
template <class Body>
auto from_first_samples(const parallel::Ranks& comm, const Source& source, const Body& body) {
  constexpr Index few = 64;
  const bool holds_them = source.share().first_block == 0 && source.share().blocks() > 0;
  Index holder = holds_them ? comm.rank() : comm.size() - 1;
  comm.min({&holder, 1});
  std::invoke_result_t<Body, kernels::Rows, std::vector<Role>> value;
  comm.fail_together([&] {
    kernels::Buffer buffer;
    const Index count = std::min(source.share().length(0), few);
    if (holds_them) value = body(source.read(0, count, buffer), source.roles(0, count));
  });
  comm.broadcast(value, static_cast<int>(holder));
  return value;
}

}  // namespace orthant::samples
