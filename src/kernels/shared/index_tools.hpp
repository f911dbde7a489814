#pragma once

// Kernels on rank-1 integer data that have one form on every back end.

#include <optional>

#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

/// Valid indices brought into [0, extent), padding as -1; int32 where that can hold them.
Array resolve_indices(const Executor& exec, const Array& indices, IndexRule rule);

SortedIndex allocate_pairs(const Executor& exec, int64_t count);

/// A stable sort of contiguous targets, read as unsigned and at most `largest`, with their
/// positions. The arrays that it is given become scratch. Does not fence.
SortedIndex sort_pairs(const Executor& exec, SortedIndex pairs, uint64_t largest);

/// Sorts resolved indices; padding becomes `extent`.
SortedIndex sort_indices(const Executor& exec, const Array& resolved, int64_t extent);

/// The CRS offsets, int64, of ascending ids.
Array offsets_of_segments(const Executor& exec, const Array& ids, int64_t segments);

/// The reverse: the row of each of the entries, as int32.
Array rows_of_entries(const Executor& exec, const Array& offsets, int64_t entries);

/// Member m of group groups[m] is paired, from offsets[m] on, with each of [starts[g], starts[g +
/// 1]). `mirrors` gets the position of each pair's reverse.
void list_pairs(const Executor& exec, const Array& partners, const Array& mirrors,
                const Array& offsets, const Array& starts, const Array& groups);

/// The rows from longest to shortest, as int64. No row is longer than `longest`.
Array rows_longest_first(const Executor& exec, const Array& offsets, int64_t longest);

/// Replaces contiguous int64 counts with the sum of those before each.
void counts_to_starts(const Executor& exec, const Array& counts);

/// For each of `rows` rows that `order` names, one position that names it; the rest are not set.
Array claim_rows(const Executor& exec, const Array& order, int64_t rows);

struct RowFault {
  enum Kind : std::uint8_t { offset, row_order } kind;
  int64_t position;
};

/// The first offset that is not 0 at the start, falls, or is not `entries` at the end; else an
/// entry of `row_order` that is out of range or repeated. Fences once.
std::optional<RowFault> find_row_fault(const Executor& exec, const Array& offsets,
                                       std::optional<int64_t> entries, const Array* row_order);

}  // namespace xp::detail::kernels
