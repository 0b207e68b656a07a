#include "signals.hpp"

#include <atomic>
#include <csignal>

namespace orthant::app {
namespace {

std::atomic<int> caught_signal = 0;

void handle_signals(void (*handler)(int)) {
  for (const int number : {SIGUSR1, SIGTERM}) std::signal(number, handler);
}

}  // namespace

void catch_signals() {
  handle_signals([](int number) { caught_signal = number; });
}

bool is_signalled() { return caught_signal != 0; }

void release_signals() {
  handle_signals(SIG_DFL);
  if (is_signalled()) std::raise(caught_signal);
}

}  // namespace orthant::app
