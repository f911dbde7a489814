#pragma once

// This header declares the scans and searches along one axis, which have one form on every back
// end.

#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

/// Writes the running sum or product of `x`, which has the dtype of `y` and may be `y`. Each block
/// of `block` elements starts from the entry of `carries` before its own. Without `carries`, one
/// block must cover the whole line.
void scan_blocks(const Executor& exec, Function function, const Array& y, const Array& x, int axis,
                 int64_t block, const Array* carries);

/// Finds in each block the first position that holds its line's `target`, or else gives the line's
/// length. `firsts` is int64, and `target` has its shape.
void find_first(const Executor& exec, const Array& firsts, const Array& x, const Array& target,
                int axis, int64_t block);

/// Finds where each of `values` goes in the rank-1 `sorted`, which has the same dtype.
void search_sorted(const Executor& exec, const Array& places, const Array& sorted,
                   const Array& values, bool after_equals);

/// Returns the int64 positions of the true entries of a dense rank-1 mask. It fences, because the
/// host needs their number to allocate the result.
Array true_positions(const Executor& exec, const Array& mask);

/// Sets table[targets[k], ...] = values[positions[k], ...]. The targets must be sorted, and the
/// last of equal ones wins.
void assign_sorted(const Executor& exec, const Array& table, const Array& targets,
                   const Array& positions, const Array& values);

}  // namespace xp::detail::kernels
