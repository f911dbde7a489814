#pragma once

#include <vector>

#include "harness/workload.hpp"

namespace xp_perf {

/// Reads each of `reads` once and overwrites `written`, computing nothing.
Call streaming_floor(const std::vector<Operand>& reads, const Operand& written);

/// The floor of an in-place scatter, which must read its index through before it may write.
Call checked_streaming_floor(const Operand& index, const std::vector<Operand>& reads,
                             const Operand& written);

}  // namespace xp_perf
