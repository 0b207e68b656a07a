#include "pipeline/fit.hpp"

#include "commands/commands.hpp"
#include "io/dataset_source.hpp"
#include "io/labels.hpp"
#include "io/result_file.hpp"
#include "pipeline/model.hpp"

namespace orthant::commands {
namespace {

io::DatasetSource open_input(const parallel::Communicator& comm, const io::Location& location,
                             const Input& input) {
  return comm.all_or_none(
      [&] { return io::DatasetSource(location, input.channel_axis, comm.rank(), comm.size()); });
}

}  // namespace

Result fit(const parallel::Communicator& comm, FitJob job) {
  Options& options = job.options;
  pipeline::check_options(options);
  const samples::Team team = pipeline::make_team(comm, options.threads);
  const io::Location location = io::Location::parse(job.input.location);
  const io::DatasetSource source = open_input(comm, location, job.input);
  const io::OutputFile output(comm, job.output, {location.file, job.truth_file.value_or("")});
  if (job.init_file)
    options.initial_unmixing =
        comm.on_root([&] { return io::read_model(*job.init_file).unmixing; });
  if (job.truth_file) options.true_mixing = unit_variance_mixing(team, *job.truth_file);

  const pipeline::Fit fit = pipeline::fit(team, source, options);

  std::vector<io::SampleArray> arrays;
  if (job.write_sources)
    arrays.push_back({"/sources", source.sample_shape(), fit.readout.outputs(), options.precision});
  output.write(
      arrays,
      [&](hid_t file) {
        io::write_origin(file, {source.name()});
        io::write_result(file, fit.result, options);
        io::copy_labels(source, file);
      },
      [&](const auto& sinks) { samples::emit(team.threads, fit.store, fit.readout, sinks[0]); });
  return fit.result;
}

void apply(const parallel::Communicator& comm, const ApplyJob& job) {
  const samples::Team team = pipeline::make_team(comm, job.threads);
  const Model model = comm.on_root([&] { return io::read_model(job.result_file); });
  const io::Location location = io::Location::parse(job.input.location);
  const io::DatasetSource source = open_input(comm, location, job.input);
  io::OutputFile(comm, job.output, {location.file, job.result_file})
      .write(
          {{"/sources", source.sample_shape(), model.mixing.columns, job.precision}},
          [&](hid_t file) {
            io::write_origin(file, {source.name()});
            io::write_attribute(file, "result", job.result_file);
            io::copy_labels(source, file);
          },
          [&](const auto& sinks) {
            pipeline::apply_model(team.threads, model, source, job.precision, sinks[0]);
          });
}

}  // namespace orthant::commands
