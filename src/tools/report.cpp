#include "io/results/output_file.hpp"
#include "pipeline/context.hpp"
#include "report/page.hpp"

namespace orthant {

void write_report(const Communicator& comm, const std::string& result_file, const Output& output) {
  const pipeline::Context context(comm, {.output = output});
  const io::OutputFile file(context.team, output,
                            context.read_files([&] { return io::files_behind(result_file); }));
  std::string page;
  context.comm.on_root(
      [&] { page = report::page(report::read_content(result_file), context.team.threads); });
  file.write(page);
}

}  // namespace orthant
