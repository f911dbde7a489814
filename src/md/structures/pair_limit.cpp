#include "md/structures/pair_limit.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "md/structures/numbers.hpp"

namespace xp::detail::md {
namespace {

/// This covers the graph, and the arrays on its edges that a force calculation keeps.
constexpr int bytes_per_pair = 200;

double usable_bytes() {
  double bytes = std::numeric_limits<double>::infinity();
  if (const long pages = ::sysconf(_SC_PHYS_PAGES); pages > 0) {
    bytes = static_cast<double>(pages) * static_cast<double>(::sysconf(_SC_PAGESIZE));
  }
  rlimit address_space{};
  if (::getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY) {
    bytes = std::min(bytes, static_cast<double>(address_space.rlim_cur));
  }
  // A container may get less than the machine has.
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    std::ifstream file(path);
    double allowed = 0;
    if (file >> allowed) bytes = std::min(bytes, allowed);
  }
  return bytes;
}

}  // namespace

PairLimit machine_pair_limit() {
  constexpr std::int32_t countable = std::numeric_limits<std::int32_t>::max();
  const double bytes = usable_bytes();
  if (bytes / bytes_per_pair >= countable) return {countable, "32-bit counts"};
  return {static_cast<std::int64_t>(bytes / bytes_per_pair),
          format_real(bytes / 1e9) + " GB of memory at " + std::to_string(bytes_per_pair) +
              " bytes a pair"};
}

}  // namespace xp::detail::md
