#pragma once

// What the harness needs from Kokkos, behind declarations that are cheap to include.

#include <cstdint>
#include <functional>
#include <string>

#include "harness/operand.hpp"

namespace xp_perf {

/// Keeps Kokkos initialised, and removes its options from the command line.
class KokkosScope {
 public:
  KokkosScope(int& argc, char** argv);
  KokkosScope(const KokkosScope&) = delete;
  KokkosScope& operator=(const KokkosScope&) = delete;
  ~KokkosScope();
};

std::string backend_name();
int thread_count();
void fence();

void attach_mirror(Operand& operand);
void upload(const Operand& operand);
void download(const Operand& operand);

void release_xp_memory();

/// The most bytes that `call` holds at once from Kokkos, with xp's caches emptied first.
std::int64_t peak_scratch_bytes(const std::function<void()>& call);

}  // namespace xp_perf
