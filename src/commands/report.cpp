#include "commands/commands.hpp"
#include "io/report_content.hpp"
#include "linalg/dense.hpp"
#include "pipeline/resources.hpp"
#include "report/page.hpp"

namespace orthant::commands {

void report(const parallel::Communicator& comm, const std::string& result_file,
            const io::Destination& output) {
  const linalg::BlasThreads serial_blas(1);
  const samples::Team team = pipeline::make_team(comm, {});
  const io::OutputFile file(team, output, {result_file});
  std::string page;
  comm.on_root([&] { page = report::page(io::read_report_content(result_file), team.threads); });
  file.write(page);
}

}  // namespace orthant::commands
