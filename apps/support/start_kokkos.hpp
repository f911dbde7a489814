#pragma once

#include <Kokkos_Core.hpp>
#include <csignal>
#include <cstdlib>
#include <vector>

namespace xp_apps {

inline void exit_with_failure(int /*signal*/) { std::_Exit(EXIT_FAILURE); }

/// Kokkos reports a bad flag and then aborts; a typing mistake should not dump core.
inline Kokkos::ScopeGuard start_kokkos(std::vector<char*> arguments) {
  struct AbortBecomesExit {
    void (*previous)(int) = std::signal(SIGABRT, exit_with_failure);
    ~AbortBecomesExit() { static_cast<void>(std::signal(SIGABRT, previous)); }
  };
  const AbortBecomesExit while_starting;
  // Kokkos warns at length if this is unset. The value is the one that OpenMP assumes anyway.
  ::setenv("OMP_PROC_BIND", std::getenv("OMP_PLACES") != nullptr ? "true" : "false", 0);
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  return Kokkos::ScopeGuard(count, arguments.data());
}

}  // namespace xp_apps
