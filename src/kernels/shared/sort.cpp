// This file implements sort_pairs. The host uses a least-significant-digit radix sort, because
// Kokkos's sort_by_key is serial and unstable there. In each pass, every thread counts the digits
// of its chunk, a scan turns the counts into places, and every thread moves its pairs to them.

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/device/pair_sorts.hpp"
#include "kernels/shared/tasks.hpp"

namespace xp::detail::kernels {
namespace {

constexpr int digit_bits = 11;
constexpr int digits = 1 << digit_bits;

// This describes the pass over one digit. Each thread takes a chunk of consecutive pairs, which
// keeps the sort stable.
struct RadixPass {
  const int64_t* targets;
  const int64_t* positions;
  int64_t* next_targets;
  int64_t* next_positions;
  int64_t* starts;  // It is (digits, chunks), so a scan orders by digit and then by chunk.
  int64_t count;
  int64_t chunk_length;
  int64_t chunks;
  int shift;

  int64_t digit(int64_t k) const {
    return static_cast<int64_t>(static_cast<uint64_t>(targets[k]) >> shift) & (digits - 1);
  }
  int64_t end_of(int64_t chunk) const { return std::min((chunk + 1) * chunk_length, count); }
};

// These two functions take the pass by value, so that their stores cannot alias it.
void count_digits(RadixPass pass, int64_t chunk) {
  int64_t counts[digits] = {};
  for (int64_t k = chunk * pass.chunk_length; k < pass.end_of(chunk); ++k) ++counts[pass.digit(k)];
  for (int digit = 0; digit < digits; ++digit)
    pass.starts[digit * pass.chunks + chunk] = counts[digit];
}

void place_pairs(RadixPass pass, int64_t chunk) {
  int64_t next[digits];
  for (int digit = 0; digit < digits; ++digit)
    next[digit] = pass.starts[digit * pass.chunks + chunk];
  for (int64_t k = chunk * pass.chunk_length; k < pass.end_of(chunk); ++k) {
    const int64_t place = next[pass.digit(k)]++;
    pass.next_targets[place] = pass.targets[k];
    pass.next_positions[place] = pass.positions[k];
  }
}

SortedIndex radix_sort(const Executor& exec, SortedIndex pairs, uint64_t largest) {
  const int64_t count = pairs.targets.size();
  const int64_t chunk_length = ceil_div(count, task_count(exec, count));
  const int64_t chunks = ceil_div(count, chunk_length);
  const Array starts = exec.allocate({chunks * digits}, int64);
  SortedIndex spare = allocate_pairs(exec, count);

  for (int shift = 0; shift < static_cast<int>(std::bit_width(largest)); shift += digit_bits) {
    const RadixPass pass{data_of<int64_t>(pairs.targets),
                         data_of<int64_t>(pairs.positions),
                         data_of<int64_t>(spare.targets),
                         data_of<int64_t>(spare.positions),
                         data_of<int64_t>(starts),
                         count,
                         chunk_length,
                         chunks,
                         shift};
    run_tasks(exec, "xp::sort::count", chunks, [&](int64_t chunk) { count_digits(pass, chunk); });
    counts_to_starts(exec, starts);
    run_tasks(exec, "xp::sort::place", chunks, [&](int64_t chunk) { place_pairs(pass, chunk); });
    std::swap(pairs, spare);
  }
  return pairs;
}

}  // namespace

SortedIndex sort_pairs(const Executor& exec, SortedIndex pairs, uint64_t largest) {
  const int64_t count = pairs.targets.size();
  if (count == 0 || largest == 0) return pairs;
  if constexpr (device::has_vendor_sort) {
    if (exec.space() == Space::device) return device::vendor_sort(exec, pairs, largest);
  } else if constexpr (has_device_kernels) {
    if (exec.uses_device_kernels()) return device::merge_sort(exec, std::move(pairs), count);
  }
  return radix_sort(exec, std::move(pairs), largest);
}

}  // namespace xp::detail::kernels
