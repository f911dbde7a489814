#pragma once

// This header declares the two ways in which a device does `sort_pairs`. Both are stable, and
// neither waits.

#include "kernels/shared/index_tools.hpp"

namespace xp::detail::kernels::device {

inline constexpr bool has_vendor_sort = XP_HAS_VENDOR_SORT;

/// Sorts with CUB or rocPRIM. `largest` must not be 0.
SortedIndex vendor_sort(const Executor& exec, const SortedIndex& pairs, uint64_t largest);

/// Sorts each line of `length` consecutive pairs by itself. It takes one launch for lines of 64,
/// and one more for each factor of 4.
SortedIndex merge_sort(const Executor& exec, SortedIndex pairs, int64_t length);

}  // namespace xp::detail::kernels::device
