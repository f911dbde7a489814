#pragma once

// Turns Ctrl-C, a batch system's SIGTERM and a closed pipe into an exception, so that the frames
// that are finished can be saved first.

#include <csignal>
#include <stdexcept>

namespace xp_apps::interruption {

inline volatile std::sig_atomic_t received = 0;

/// The handler stays, since `timeout` and batch systems signal twice. A signal that the caller
/// ignores, as nohup does, stays ignored.
inline void defer() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    const auto previous = std::signal(signal, [](int number) { received = number; });
    if (previous == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
  }
  // A limit on file sizes then fails the write, and does not end the program in the middle of it.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

inline void throw_if_received() {
  if (received != 0) throw std::runtime_error("the run was interrupted");
}

/// Ends the program by the deferred signal, if there is one, as its parent expects.
inline void resume() {
  if (received == 0) return;
  static_cast<void>(std::signal(received, SIG_DFL));
  static_cast<void>(std::raise(received));
}

}  // namespace xp_apps::interruption
