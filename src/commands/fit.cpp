#include "pipeline/fit.hpp"

#include <fmt/format.h>

#include <orthant/error.hpp>

#include "commands/commands.hpp"
#include "io/dataset_source.hpp"
#include "io/labels.hpp"
#include "io/result_file.hpp"
#include "linalg/dense.hpp"
#include "pipeline/model.hpp"

namespace orthant::commands {
namespace {

io::DatasetSource open_input(const parallel::Communicator& comm, const io::Location& location,
                             const Input& input) {
  return comm.all_or_none(
      [&] { return io::DatasetSource(location, input.channel_axis, comm.rank(), comm.size()); });
}

/// Reads FILE:/dataset, or the file's `usual` dataset.
Table read_small(const parallel::Communicator& comm, const std::string& text,
                 const std::string& usual) {
  return comm.on_root([&] {
    const io::Location location = io::Location::parse(text);
    return io::read_table(io::open_for_reading(location.file), location.dataset.value_or(usual));
  });
}

/// /sources, and /source_variance if wanted.
class SourceArrays {
 public:
  SourceArrays(const io::Shape& shape, kernels::Readout& readout, bool with_variances,
               Precision precision)
      : arrays_{{"/sources", shape, kernels::output_count(readout), precision}} {
    if (!with_variances) return;
    std::get<kernels::PosteriorMoments>(readout).with_variances = true;
    arrays_.push_back(arrays_[0]);
    arrays_[1].path = "/source_variance";
  }

  const std::vector<io::SampleArray>& arrays() const { return arrays_; }

  /// Deals a row's equal parts out to the arrays.
  static samples::Sink sink(const std::vector<samples::Sink>& sinks) {
    if (sinks.size() == 1) return sinks[0];
    return [&sinks](Index first, const kernels::Rows& rows) {
      const Index bytes = rows.sample_bytes() / std::ssize(sinks);
      std::vector<std::byte> part(rows.samples * bytes);
      for (Index i = 0; i < std::ssize(sinks); ++i) {
        for (Index t = 0; t < rows.samples; ++t)
          std::copy_n(static_cast<const std::byte*>(rows.slice(t, 1).data) + i * bytes, bytes,
                      &part[t * bytes]);
        sinks[i](first,
                 {part.data(), rows.precision, rows.channels / std::ssize(sinks), rows.samples});
      }
    };
  }

 private:
  std::vector<io::SampleArray> arrays_;
};

}  // namespace

Result fit(const parallel::Communicator& comm, FitJob job) {
  Options& options = job.options;
  if (job.write_variances && (options.method != Method::noisy || !job.write_sources))
    throw InputError(
        "--posterior-variance: needs --method noisy, and the sources written; drop it");
  if (job.init_file) options.initial_mixing = read_small(comm, *job.init_file, "/mixing");
  if (job.fixed_columns) options.fixed_columns = read_small(comm, *job.fixed_columns, "/mixing");
  if (job.noise_covariance)
    options.noise_covariance = read_small(comm, *job.noise_covariance, "/noise_covariance");
  pipeline::check_options(options);
  const samples::Team team = pipeline::make_team(comm, options.threads);
  const io::Location location = io::Location::parse(job.input.location);
  const io::DatasetSource source = open_input(comm, location, job.input);
  std::vector<std::string> inputs{location.file};
  for (const auto& other : {job.truth_file, job.init_file, job.fixed_columns, job.noise_covariance})
    if (other) inputs.push_back(io::Location::parse(*other).file);
  const io::OutputFile output(comm, job.output, inputs);
  if (job.truth_file) options.true_mixing = unit_variance_mixing(team, *job.truth_file);

  pipeline::Fit fit = pipeline::fit(team, source, options);

  const SourceArrays sources(source.sample_shape(), fit.readout, job.write_variances,
                             options.precision);
  output.write(
      job.write_sources ? sources.arrays() : std::vector<io::SampleArray>(),
      [&](hid_t file) {
        io::write_origin(file, {source.name()});
        io::write_result(file, fit.result, options);
        io::copy_labels(source, file);
      },
      [&](const auto& sinks) {
        samples::emit(team.threads, fit.store, fit.readout, SourceArrays::sink(sinks));
      });
  return fit.result;
}

std::optional<double> apply(const parallel::Communicator& comm, const ApplyJob& job) {
  const linalg::SerialBlas serial_blas;
  const samples::Team team = pipeline::make_team(comm, job.threads);
  const Model model = comm.on_root([&] { return io::read_model(job.result_file); });
  if (job.write_variances && !model.noisy)
    throw InputError(fmt::format("--posterior-variance: {} is not from --method noisy; drop it",
                                 job.result_file));
  const io::Location location = io::Location::parse(job.input.location);
  const io::DatasetSource source = open_input(comm, location, job.input);
  const io::OutputFile output(comm, job.output, {location.file, job.result_file});
  pipeline::Application application =
      comm.on_root([&] { return pipeline::prepare_application(model, source); });
  std::optional<double> log_likelihood;
  if (model.noisy) log_likelihood = pipeline::log_likelihood(team, model, source, job.precision);

  const SourceArrays sources(source.sample_shape(), application.readout, job.write_variances,
                             job.precision);
  output.write(
      sources.arrays(),
      [&](hid_t file) {
        io::write_origin(file, {source.name()});
        io::write_attribute(file, "result", job.result_file);
        if (log_likelihood) io::write_attribute(file, "log_likelihood", *log_likelihood);
        io::copy_labels(source, file);
      },
      [&](const auto& sinks) {
        samples::emit(team.threads, source, application.reduction, job.precision,
                      application.readout, SourceArrays::sink(sinks));
      });
  return log_likelihood;
}

}  // namespace orthant::commands
