// This file is the device's stable merge sort, with a thread for each pair. In each launch, a pair
// finds its place in its group by counting the pairs that go before it. The threads need nothing
// from one another, and neighbours follow nearly the same path through memory.

#include "kernels/shared/launch.hpp"

#include <utility>

#include "kernels/device/pair_sorts.hpp"

namespace xp::detail::kernels::device {
namespace {

// The first launch sorts groups of 2^6 pairs, and each later one merges 2^2 runs into one.
constexpr int first_run_bits = 6;
constexpr int merged_runs_bits = 2;

// Joins the sorted runs of 2^run_bits pairs into groups of 2^group_bits.
struct MergeRuns {
  const uint64_t* keys;
  const int64_t* positions;
  uint64_t* next_keys;
  int64_t* next_positions;
  int64_t length;
  Divider by_length;
  int run_bits;
  int group_bits;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const int64_t line = static_cast<int64_t>(by_length.divide(static_cast<uint64_t>(i))) * length;
    const int64_t group = line + ((i - line) >> group_bits << group_bits);
    const int64_t group_end = Kokkos::min(group + (int64_t{1} << group_bits), line + length);
    const int64_t run_length = int64_t{1} << run_bits;
    const uint64_t own = keys[i];
    int64_t place = group;
    for (int64_t run = group; run < group_end; run += run_length) {
      const int64_t end = Kokkos::min(run + run_length, group_end);
      // Among equal keys the earlier pair goes first, which keeps the sort stable.
      const auto goes_after = [&](int64_t k) { return k < i ? keys[k] > own : keys[k] >= own; };
      place += (run <= i && i < end ? i : first_where(run, end, goes_after)) - run;
    }
    next_keys[place] = own;
    next_positions[place] = positions[i];
  }
};

}  // namespace

SortedIndex merge_sort(const Executor& exec, SortedIndex pairs, int64_t length) {
  const int64_t count = pairs.targets.size();
  SortedIndex spare = allocate_pairs(exec, count);
  for (int run_bits = 0; (int64_t{1} << run_bits) < length;) {
    const int group_bits = run_bits == 0 ? first_run_bits : run_bits + merged_runs_bits;
    launch_on_device(
        exec, "xp::sort::merge", count,
        MergeRuns{data_of<uint64_t>(pairs.targets), data_of<int64_t>(pairs.positions),
                  data_of<uint64_t>(spare.targets), data_of<int64_t>(spare.positions), length,
                  Divider(static_cast<uint64_t>(length)), run_bits, group_bits});
    std::swap(pairs, spare);
    run_bits = group_bits;
  }
  return pairs;
}

}  // namespace xp::detail::kernels::device
