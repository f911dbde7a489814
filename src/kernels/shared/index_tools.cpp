// This file prepares and checks indices and CRS offsets. Each functor handles one index, row or
// segment, so the same code runs in a host task's loop and as a GPU thread.

#include "kernels/shared/launch.hpp"

#include "kernels/shared/index_tools.hpp"

namespace xp::detail::kernels {
namespace {

template <class Index>
struct ResolveIndices {
  IndexVector indices;
  IndexRule rule;
  Index* resolved;
  /// This is null if the indices are known to be valid.
  int32_t* fault;

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    int64_t index = indices[k];
    const Target target = rule.resolve(index);
    resolved[k] = target == Target::found ? static_cast<Index>(index) : Index{-1};
    if (target != Target::out_of_range || fault == nullptr) return;
    resolved[k] = 0;
    Kokkos::atomic_store(fault, 1);
  }
};

Array resolved_noting(const Executor& exec, const Array& indices, IndexRule rule, int32_t* fault) {
  const auto resolve_as = [&]<class Index>(Index) {
    Array resolved = exec.allocate(indices.shape(), dtype_of<Index>);
    launch(exec, "xp::resolve_indices", indices.size(),
           ResolveIndices<Index>{IndexVector(indices), rule, data_of<Index>(resolved), fault});
    return resolved;
  };
  return rule.extent <= highest<int32_t> ? resolve_as(int32_t{}) : resolve_as(int64_t{});
}

struct PairIndices {
  IndexVector resolved;
  int64_t extent;
  int64_t* targets;
  int64_t* positions;

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    const int64_t index = resolved[k];
    targets[k] = index < 0 ? extent : index;
    positions[k] = k;
  }
};

// A row's key is how far it falls short of the longest, so a rising sort puts long rows first.
struct PairRowLengths {
  IndexVector offsets;
  int64_t longest;
  int64_t* targets;
  int64_t* positions;

  KOKKOS_FUNCTION void operator()(int64_t row) const {
    targets[row] = longest - (offsets[row + 1] - offsets[row]);
    positions[row] = row;
  }
};

struct ReachesSegment {
  IndexVector ids;
  int64_t segment;
  KOKKOS_FUNCTION bool operator()(int64_t k) const { return ids[k] >= segment; }
};

// Each segment finds its start by bisection, so an empty segment needs no special case.
struct FindSegmentStarts {
  IndexVector ids;
  int64_t count;
  int64_t* offsets;

  KOKKOS_FUNCTION void operator()(int64_t segment) const {
    offsets[segment] = first_where(0, count, ReachesSegment{ids, segment});
  }
};

struct NumberEntries {
  IndexVector offsets;
  int32_t* rows;

  KOKKOS_FUNCTION void operator()(int64_t row) const {
    for (int64_t k = offsets[row], end = offsets[row + 1]; k < end; ++k)
      rows[k] = static_cast<int32_t>(row);
  }
};

// Every member of a group has `count` pairs, so the group's pairs form a square, and a pair's
// reverse lies at the transposed place.
struct ListPairs {
  int32_t* partners;
  int64_t* mirrors;
  const int64_t* offsets;
  const int64_t* starts;
  const int32_t* groups;

  KOKKOS_FUNCTION void operator()(int64_t member) const {
    const int64_t first = starts[groups[member]];
    const int64_t count = starts[groups[member] + 1] - first;
    const int64_t own = offsets[member];
    const int64_t mirror = offsets[first] + member - first;
    for (int64_t k = 0; k < count; ++k) {
      partners[own + k] = static_cast<int32_t>(first + k);
      mirrors[own + k] = mirror + k * count;
    }
  }
};

// Of the entries that name one row, only one can win its slot.
struct ClaimRows {
  IndexVector order;
  int64_t rows;
  int64_t* claims;

  KOKKOS_FUNCTION void operator()(int64_t position) const {
    const int64_t row = order[position];
    if (row >= 0 && row < rows) Kokkos::atomic_store(claims + row, position);
  }
};

// Finds the lowest faulty position. Positions [0, rows] are the offsets, and the entries of the row
// order follow them, so one reduction checks both.
struct FindRowFault {
  using value_type = int64_t;
  IndexVector offsets;
  IndexVector order;
  int64_t rows;
  int64_t entries;  // It is negative if the number is unknown.
  const int64_t* claims;

  KOKKOS_FUNCTION bool is_faulty(int64_t position) const {
    if (position > rows) {
      const int64_t row = order[position - rows - 1];
      return row < 0 || row >= rows || claims[row] != position - rows - 1;
    }
    const int64_t offset = offsets[position];
    if (position == rows && entries >= 0 && offset != entries) return true;
    return position == 0 ? offset != 0 : offset < offsets[position - 1];
  }

  KOKKOS_FUNCTION void operator()(int64_t position, int64_t& first) const {
    if (position < first && is_faulty(position)) first = position;
  }
  KOKKOS_FUNCTION void init(int64_t& first) const { first = highest<int64_t>; }
  KOKKOS_FUNCTION void join(int64_t& first, const int64_t& other) const {
    if (other < first) first = other;
  }
};

struct CountsToStarts {
  using value_type = int64_t;
  int64_t* counts;

  KOKKOS_FUNCTION void operator()(int64_t i, int64_t& before, bool is_final) const {
    const int64_t count = counts[i];
    if (is_final) counts[i] = before;
    before += count;
  }
};

Kokkos::RangePolicy<HostExec, Kokkos::IndexType<int64_t>> host_range(const Executor& exec,
                                                                     int64_t count) {
  return {instance_as<HostExec>(exec.instance()), 0, count};
}

}  // namespace

SortedIndex allocate_pairs(const Executor& exec, int64_t count) {
  return {exec.allocate({count}, int64), exec.allocate({count}, int64)};
}

Array resolve_indices(const Executor& exec, const Array& indices, IndexRule rule) {
  return resolved_noting(exec, indices, rule, nullptr);
}

Array make_indices_safe(const Executor& exec, const Array& indices, IndexRule rule,
                        const Array& fault) {
  return resolved_noting(exec, indices, rule, data_of<int32_t>(fault));
}

SortedIndex sort_indices(const Executor& exec, const Array& resolved, int64_t extent) {
  const SortedIndex pairs = allocate_pairs(exec, resolved.size());
  launch(exec, "xp::sort::pair", resolved.size(),
         PairIndices{IndexVector(resolved), extent, data_of<int64_t>(pairs.targets),
                     data_of<int64_t>(pairs.positions)});
  SortedIndex sorted = sort_pairs(exec, pairs, extent);
  sorted.padding = extent;
  return sorted;
}

Array offsets_of_segments(const Executor& exec, const Array& ids, int64_t segments) {
  Array offsets = exec.allocate({static_cast<uint64_t>(segments) + 1}, int64);
  launch(exec, "xp::segment_offsets", segments + 1,
         FindSegmentStarts{IndexVector(ids), ids.size(), data_of<int64_t>(offsets)}, 512);
  return offsets;
}

Array rows_of_entries(const Executor& exec, const Array& offsets, int64_t entries) {
  Array rows = exec.allocate({entries}, int32);
  if (entries > 0)
    launch_uneven(exec, "xp::rows_of_entries", offsets.size() - 1, entries,
                  NumberEntries{IndexVector(offsets), data_of<int32_t>(rows)});
  return rows;
}

void list_pairs(const Executor& exec, const Array& partners, const Array& mirrors,
                const Array& offsets, const Array& starts, const Array& groups) {
  launch_uneven(
      exec, "xp::list_pairs", groups.size(), partners.size(),
      ListPairs{data_of<int32_t>(partners), data_of<int64_t>(mirrors), data_of<int64_t>(offsets),
                data_of<int64_t>(starts), data_of<int32_t>(groups)});
}

Array rows_longest_first(const Executor& exec, const Array& offsets, int64_t longest) {
  const int64_t rows = std::max<int64_t>(offsets.size() - 1, 0);
  const SortedIndex pairs = allocate_pairs(exec, rows);
  launch(exec, "xp::row_lengths", rows,
         PairRowLengths{IndexVector(offsets), longest, data_of<int64_t>(pairs.targets),
                        data_of<int64_t>(pairs.positions)});
  return sort_pairs(exec, pairs, longest).positions;
}

void counts_to_starts(const Executor& exec, const Array& counts) {
  const CountsToStarts scan{data_of<int64_t>(counts)};
  const char* label = "xp::counts_to_starts";
  if (exec.uses_device_kernels()) {
    scan_on_device(exec, label, counts.size(), scan);
  } else if (task_count(exec, counts.size(), 4 * default_grain) > 2) {
    // A parallel scan takes two passes, so it is used only for more than two tasks.
    Kokkos::parallel_scan(label, host_range(exec, counts.size()), scan);
  } else {
    int64_t before = 0;
    for (int64_t i = 0, count = counts.size(); i < count; ++i) scan(i, before, true);
  }
}

Array claim_rows(const Executor& exec, const Array& order, int64_t rows) {
  Array claims = exec.allocate({rows}, int64);
  launch(exec, "xp::claim_rows", order.size(),
         ClaimRows{IndexVector(order), rows, data_of<int64_t>(claims)});
  return claims;
}

std::optional<RowFault> find_row_fault(const Executor& exec, const Array& offsets,
                                       std::optional<int64_t> entries, const Array* row_order) {
  const int64_t rows = offsets.size() - 1;
  const int64_t ordered = row_order != nullptr ? rows : 0;
  const IndexVector order(row_order != nullptr ? *row_order : offsets);
  const Array claims = ordered > 0 ? claim_rows(exec, *row_order, rows) : Array();

  const FindRowFault find{IndexVector(offsets), order, rows, entries.value_or(-1),
                          data_of<int64_t>(claims)};
  const int64_t count = rows + 1 + ordered;
  const char* label = "xp::check_offsets";
  int64_t first = count;
  if (exec.uses_device_kernels()) {
    reduce_on_device(exec, label, count, find, first);
  } else if (task_count(exec, count) > 1) {
    Kokkos::parallel_reduce(label, host_range(exec, count), find, first);
  } else {
    for (int64_t position = 0; position < count; ++position) find(position, first);
  }
  if (first >= count) return std::nullopt;
  return first <= rows ? RowFault{RowFault::offset, first}
                       : RowFault{RowFault::row_order, first - rows - 1};
}

}  // namespace xp::detail::kernels
