#include <memory>

#include "cli.hpp"

namespace orthant::app {

Action declare_report(CLI::App& command) {
  const auto files = std::make_shared<std::pair<std::string, io::Destination>>();
  add_result(command, files->first);
  add_output(command, files->second, "HTML");
  command.footer("Example:\n  orthant report result.h5 -o report.html");
  return [files](const parallel::Communicator& comm) {
    commands::report(comm, files->first, files->second);
    return success;
  };
}

}  // namespace orthant::app
