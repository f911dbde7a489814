#pragma once

#include <cstdint>
#include <string>

namespace lj {

/// The longest neighbour list allowed, and what sets that length.
struct PairLimit {
  std::int64_t pairs = 0;
  std::string reason;
};

/// The lower of what 32-bit offsets can count and what this process's memory can hold.
PairLimit machine_pair_limit();

}  // namespace lj
