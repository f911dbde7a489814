#pragma once

#include <cstdint>
#include <string>

namespace xp::detail::md {

/// The longest neighbour list allowed, and what sets that length.
struct PairLimit {
  std::int64_t pairs = 0;
  std::string reason;
};

/// The lower of what 32 bits can count and what this process's memory can hold.
PairLimit machine_pair_limit();

}  // namespace xp::detail::md
