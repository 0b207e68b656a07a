#include <fmt/format.h>

#include <orthant/error.hpp>

#include "commands/files.hpp"
#include "io/labels.hpp"
#include "linalg/dense.hpp"
#include "pipeline/model.hpp"
#include "pipeline/resources.hpp"

namespace orthant::commands {

Account apply(const parallel::Communicator& comm, const ApplyJob& job) {
  const linalg::BlasThreads serial_blas(1);
  const samples::Team team = pipeline::make_team(comm, job.options);
  const Precision precision = job.options.precision;
  ModelAndInput given(comm, job.result_file, job.input);
  if (job.write_variances && !given.model.noisy)
    throw InputError(fmt::format("--posterior-variance: {} is not from --method noisy; drop it",
                                 job.result_file));
  const io::OutputFile output(team, job.output, given.files);
  given.input.stage(team);
  pipeline::Applied applied = pipeline::apply_model(team, given.model, given.input);
  const std::optional<double> log_likelihood =
      pipeline::log_likelihood(team, given.model, applied, precision);
  pipeline::Application& application = applied.application;

  const SourceArrays sources(given.input, application.readout, job.write_variances, precision);
  output.write(
      sources.arrays(),
      [&](hid_t file) {
        describe_input(file, given.input, given.spec);
        io::write_attribute(file, "result", job.result_file);
        if (log_likelihood) io::write_attribute(file, "log_likelihood", *log_likelihood);
        io::copy_labels(given.input.parts().front(), file);
      },
      [&](const auto& sinks) {
        samples::emit(team.threads, *applied.source, application.reduction, precision,
                      application.readout, sources.sink(sinks));
      });
  return {given.notes,
          fmt::format("{} sources of {} samples", given.model.mixing.columns,
                      given.input.share().total_samples),
          log_likelihood};
}

}  // namespace orthant::commands
