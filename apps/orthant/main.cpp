#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "manual.hpp"
#include "printing.hpp"
#include "program.hpp"
#include "signals.hpp"
#include "world.hpp"

namespace orthant::app {
namespace {

/// Every rank parses, and some nodes may not see the file of --config. So all agree on the outcome.
std::function<ExitStatus(const Communicator&)> parse_together(const Communicator& comm,
                                                              Program& program, int argc,
                                                              char** argv) {
  std::function<ExitStatus(const Communicator&)> action;
  std::array<char, 2048> message{};
  Index first_failed = comm.size();
  try {
    action = program.parse(argc, argv);
  } catch (const InputError& error) {
    first_failed = comm.rank();
    std::string_view(error.what()).copy(message.data(), message.size() - 1);
  }
  comm.min({&first_failed, 1});
  if (first_failed == comm.size()) return action;
  comm.broadcast(std::as_writable_bytes(std::span(message)), static_cast<int>(first_failed));
  throw InputError(message.data());
}

/// What was printed has not arrived until it is flushed.
int with_output_flushed(int status) {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  std::fputs("orthant: error: standard output cannot be written; send it somewhere with room\n",
             stderr);
  return failure;
}

int run(const Communicator& comm, Program& program, int argc, char** argv) {
  const auto complain = [&](const Error& error, ExitStatus status) {
    if (comm.rank() == 0)
      fmt::print(stderr, "orthant: {}{}\n",
                 status == stopped ? "" : "error: ", respell(error.what()));
    return status;
  };
  try {
    return with_output_flushed(parse_together(comm, program, argc, argv)(comm));
  } catch (const Stopped& stop) {
    return complain(stop, stopped);
  } catch (const InputError& error) {
    return complain(error, bad_input);
  } catch (const Error& error) {
    return complain(error, failure);
  }
}

}  // namespace
}  // namespace orthant::app

// NOLINTNEXTLINE(bugprone-exception-escape): declaring the options fails always or never.
int main(int argc, char** argv) {
  using namespace orthant::app;
  catch_signals();
  orthant::dedicate_process();
  Program program;
  // The build asks for these, where MPI may not be allowed to start.
  if (const std::optional<std::string> text =
          document(argc == 2 ? argv[1] : "", program.options())) {
    print_out(*text);
    return with_output_flushed(success);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then an error like a full disk
  return in_world(argc, argv, [&](const orthant::Communicator& comm) {
    return run(comm, program, argc, argv);
  });
}
