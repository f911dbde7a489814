#pragma once

// This header declares the kernels on rank-1 integer data that have one form on every back end.

#include <optional>

#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

/// Returns valid indices brought into [0, extent), with padding as -1. The result is int32 where
/// that can hold them, and int64 otherwise.
Array resolve_indices(const Executor& exec, const Array& indices, IndexRule rule);

/// Works as resolve_indices does on indices that nothing has checked, into an extent that is not 0.
/// A bad index becomes 0, and sets the int32 `fault`. This does not fence.
Array make_indices_safe(const Executor& exec, const Array& indices, IndexRule rule,
                        const Array& fault);

SortedIndex allocate_pairs(const Executor& exec, int64_t count);

/// Sorts contiguous targets stably, and their positions with them. The targets are read as
/// unsigned, and none may exceed `largest`. The given arrays become scratch. This does not fence.
SortedIndex sort_pairs(const Executor& exec, SortedIndex pairs, uint64_t largest);

/// Sorts resolved indices. Padding becomes `extent`, so that it comes last.
SortedIndex sort_indices(const Executor& exec, const Array& resolved, int64_t extent);

/// Returns the int64 CRS offsets of ascending ids.
Array offsets_of_segments(const Executor& exec, const Array& ids, int64_t segments);

/// Does the reverse of offsets_of_segments: it returns the row of each entry, as int32.
Array rows_of_entries(const Executor& exec, const Array& offsets, int64_t entries);

/// Lists every ordered pair of members within each group. Member m belongs to group g = groups[m],
/// and its partners, the members [starts[g], starts[g + 1]), are written from offsets[m] on.
/// `mirrors` gets the position of each pair's reverse.
void list_pairs(const Executor& exec, const Array& partners, const Array& mirrors,
                const Array& offsets, const Array& starts, const Array& groups);

/// Returns the rows from longest to shortest, as int64. No row may be longer than `longest`.
Array rows_longest_first(const Executor& exec, const Array& offsets, int64_t longest);

/// Replaces contiguous int64 counts with the sum of those before each.
void counts_to_starts(const Executor& exec, const Array& counts);

/// Returns, for each of `rows` rows that `order` names, one position that names it. The other rows'
/// entries are not set. A position that does not find itself there is thus a repeat.
Array claim_rows(const Executor& exec, const Array& order, int64_t rows);

struct RowFault {
  enum Kind : std::uint8_t { offset, row_order } kind;
  int64_t position;
};

/// Returns the first offset that is not 0 at the start, falls, or is not `entries` at the end.
/// Failing that, it returns an entry of `row_order` that is out of range or repeated. It fences
/// once.
std::optional<RowFault> find_row_fault(const Executor& exec, const Array& offsets,
                                       std::optional<int64_t> entries, const Array* row_order);

}  // namespace xp::detail::kernels
