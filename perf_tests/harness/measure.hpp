#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "harness/workload.hpp"

namespace xp_perf {

struct Figure {
  double seconds = 0;  ///< For one call: the median over the rounds.
  double spread = 0;   ///< The rounds' interquartile range, as a fraction of `seconds`.
  std::int64_t scratch_bytes = 0;
  std::string fault;  ///< Why there is no time.
};

struct MeasureOptions {
  bool once = false;     ///< Only the checked call.
  bool slow_xp = false;  ///< Make each timed call of xp twice.
};

bool is_xp(const std::string& implementation);

/// Checks each named implementation, then times the right ones in turn, round after round.
std::map<std::string, Figure> measure(const Workload& workload,
                                      const std::vector<std::string>& implementations,
                                      MeasureOptions options);

}  // namespace xp_perf
