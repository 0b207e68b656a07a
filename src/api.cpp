#include <fmt/format.h>

#include <algorithm>
#include <orthant/orthant.hpp>

#include "pipeline/fit.hpp"
#include "pipeline/model.hpp"
#include "samples/memory_source.hpp"

namespace orthant {
namespace {

template <class T>
kernels::Rows view_rows(std::span<const T> values, Index channels) {
  if (channels < 1 || std::ssize(values) % channels != 0)
    throw InputError(
        fmt::format("{} values are not whole samples of {} channels", values.size(), channels));
  return {values.data(), kernels::precision_of<T>, channels, std::ssize(values) / channels};
}

template <class T>
Result fit_values(MPI_Comm native, std::span<const T> values, Index channels,
                  const Options& options) {
  const parallel::Communicator comm(native);
  const std::vector<Index> widths = comm.all_gather(channels);
  const kernels::Rows rows = comm.all_or_none([&] {
    pipeline::check_options(options);
    if (channels != widths[0])
      throw InputError(fmt::format("rank {} has {} channels, and rank 0 has {}", comm.rank(),
                                   channels, widths[0]));
    return view_rows(values, channels);
  });
  const samples::MemorySource source(comm, rows);
  pipeline::Checkpointer none;
  return pipeline::fit(pipeline::make_team(comm, options), source, options, none).result;
}

template <class T>
std::vector<T> separate_values(const Model& model, std::span<const T> values, int threads) {
  const kernels::Rows rows = view_rows(values, model.mixing.rows);
  const Index k = model.mixing.columns;
  std::vector<T> sources(rows.samples * k);
  const samples::MemorySource source(rows);
  const pipeline::Application application = pipeline::prepare_application(model, source);
  samples::emit(std::max(threads, 1), source, application.reduction, rows.precision,
                application.readout, [&](Index first, const kernels::Rows& outputs) {
                  std::copy_n(static_cast<const T*>(outputs.data), outputs.samples * k,
                              &sources[first * k]);
                });
  return sources;
}

}  // namespace

Result fit(MPI_Comm comm, std::span<const float> samples, Index channels, const Options& options) {
  return fit_values(comm, samples, channels, options);
}

Result fit(MPI_Comm comm, std::span<const double> samples, Index channels, const Options& options) {
  return fit_values(comm, samples, channels, options);
}

std::vector<float> separate(const Model& model, std::span<const float> samples, int threads) {
  return separate_values(model, samples, threads);
}

std::vector<double> separate(const Model& model, std::span<const double> samples, int threads) {
  return separate_values(model, samples, threads);
}

}  // namespace orthant
