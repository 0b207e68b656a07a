#include "pipeline/rebuild.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands/files.hpp"
#include "io/labels.hpp"
#include "linalg/dense.hpp"
#include "pipeline/resources.hpp"

namespace orthant::commands {
namespace {

pipeline::Blend blend_of(const RebuildJob& job, Index k) {
  std::vector<std::uint8_t> is_kept =
      io::flags_of(job.sources, k, job.result_file, job.keeps ? "--keep" : "--drop");
  for (std::uint8_t& flag : is_kept) flag = (flag != 0) == job.keeps ? 1 : 0;
  return {indices_of(is_kept), !job.keeps};
}

}  // namespace

Account rebuild(const parallel::Communicator& comm, const RebuildJob& job) {
  const linalg::BlasThreads serial_blas(1);
  const samples::Team team = pipeline::make_team(comm, job.options);
  ModelAndInput given(comm, job.result_file, job.input);
  const pipeline::Blend blend = blend_of(job, given.model.mixing.columns);
  const io::OutputFile output(team, job.output, given.files);
  given.input.stage(team);
  const pipeline::Rebuilder rebuilder(team, given.model, given.input);

  const Precision precision = job.precision.value_or(given.input.precision());
  const std::vector<io::SampleArray> arrays = given.input.arrays_like_input("/x", precision);
  output.write(
      arrays,
      [&](hid_t file) {
        describe_input(file, given.input, given.spec);
        io::write_attribute(file, "result", job.result_file);
        io::write_attribute(file, "kept", fmt::format("{}", fmt::join(blend.kept, ",")));
        io::write_attribute(file, "keeps_residual", std::int64_t{blend.keeps_residual});
        io::copy_labels_to_rebuilt(given.input.parts().front(), arrays, file);
      },
      [&](const auto& sinks) {
        rebuilder.emit(blend, precision, [&](Index first, const kernels::Rows& rows) {
          for (const samples::Sink& sink : sinks) sink(first, rows);
        });
      });
  const Index k = given.model.mixing.columns;
  const Index kept = std::ssize(blend.kept);
  return {given.notes, job.keeps ? fmt::format("the model of {} of the {} sources", kept, k)
                                 : fmt::format("the input less {} of the {} sources", k - kept, k)};
}

}  // namespace orthant::commands
