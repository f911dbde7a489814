#pragma once

// Scans and searches along one axis, which have one form on every back end.

#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

/// The running sum or product of `x`, which has the dtype of `y` and may be `y`. Each block of
/// `block` elements starts from the entry of `carries` before its own, if that is given.
void scan_blocks(const Executor& exec, Function function, const Array& y, const Array& x, int axis,
                 int64_t block, const Array* carries);

/// For each block, the first position that holds its line's `target`, or else the line's length.
/// `firsts` is int64, and `target` has its shape.
void find_first(const Executor& exec, const Array& firsts, const Array& x, const Array& target,
                int axis, int64_t block);

/// Where each of `values` goes in the rank-1 `sorted`, of the same dtype.
void search_sorted(const Executor& exec, const Array& places, const Array& sorted,
                   const Array& values, bool after_equals);

/// The int64 positions of the true entries of a dense rank-1 mask. Fences.
Array true_positions(const Executor& exec, const Array& mask);

/// table[targets[k], ...] = values[positions[k], ...] for sorted targets, the last of equals
/// winning.
void assign_sorted(const Executor& exec, const Array& table, const Array& targets,
                   const Array& positions, const Array& values);

}  // namespace xp::detail::kernels
