#pragma once

namespace orthant::app {

/// From now on SIGUSR1 and SIGTERM only raise a flag.
void catch_signals();
bool is_signalled();
/// Gives them back their usual effect, at once if one has come.
void release_signals();

}  // namespace orthant::app
