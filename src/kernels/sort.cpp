// A least-significant-digit radix sort. Kokkos's sort_by_key is serial and unstable on the host,
// and allocates and fences on a device.

#include "kernels/launch.hpp"

#include <bit>
#include <utility>

#include "kernels/index_tools.hpp"

namespace xp::detail::kernels {
namespace {

// One pass. Each thread takes a chunk of consecutive pairs, which keeps the sort stable.
template <int Bits>
struct Pass {
  static constexpr int digits = 1 << Bits;

  const int64_t* targets;
  const int64_t* positions;
  int64_t* next_targets;
  int64_t* next_positions;
  int64_t* starts;  // (digits, chunks)
  int64_t count;
  int64_t chunk_length;
  int64_t chunks;
  int shift;

  KOKKOS_FUNCTION int64_t digit(int64_t k) const {
    return static_cast<int64_t>(static_cast<uint64_t>(targets[k]) >> shift) & (digits - 1);
  }
  KOKKOS_FUNCTION int64_t end_of(int64_t chunk) const {
    return Kokkos::min((chunk + 1) * chunk_length, count);
  }
};

template <int Bits>
struct CountDigits {
  Pass<Bits> pass;

  KOKKOS_FUNCTION void operator()(int64_t chunk) const {
    int64_t counts[Pass<Bits>::digits] = {};
    for (int64_t k = chunk * pass.chunk_length; k < pass.end_of(chunk); ++k)
      ++counts[pass.digit(k)];
    for (int digit = 0; digit < Pass<Bits>::digits; ++digit)
      pass.starts[digit * pass.chunks + chunk] = counts[digit];
  }
};

template <int Bits>
struct PlacePairs {
  Pass<Bits> pass;

  KOKKOS_FUNCTION void operator()(int64_t chunk) const {
    int64_t next[Pass<Bits>::digits];
    for (int digit = 0; digit < Pass<Bits>::digits; ++digit)
      next[digit] = pass.starts[digit * pass.chunks + chunk];
    for (int64_t k = chunk * pass.chunk_length; k < pass.end_of(chunk); ++k) {
      const int64_t place = next[pass.digit(k)]++;
      pass.next_targets[place] = pass.targets[k];
      pass.next_positions[place] = pass.positions[k];
    }
  }
};

template <bool OnDevice>
SortedIndex radix_sort(const Executor& exec, SortedIndex pairs, uint64_t largest) {
  constexpr int bits = OnDevice ? 4 : 11;
  const int64_t count = pairs.targets.size();
  const int64_t chunk_length = OnDevice ? 32 : ceil_div(count, task_count(exec, count));
  const int64_t chunks = ceil_div(count, chunk_length);
  const Array starts = exec.allocate({chunks << bits}, int64);
  SortedIndex spare = allocate_pairs(exec, count);

  for (int shift = 0; shift < static_cast<int>(std::bit_width(largest)); shift += bits) {
    const Pass<bits> pass{data_of<int64_t>(pairs.targets),
                          data_of<int64_t>(pairs.positions),
                          data_of<int64_t>(spare.targets),
                          data_of<int64_t>(spare.positions),
                          data_of<int64_t>(starts),
                          count,
                          chunk_length,
                          chunks,
                          shift};
    if constexpr (OnDevice) {
      launch_on_device(exec, "xp::sort::count", chunks, CountDigits<bits>{pass});
      counts_to_starts(exec, starts);
      launch_on_device(exec, "xp::sort::place", chunks, PlacePairs<bits>{pass});
    } else {
      run_tasks(exec, "xp::sort::count", chunks, CountDigits<bits>{pass});
      counts_to_starts(exec, starts);
      run_tasks(exec, "xp::sort::place", chunks, PlacePairs<bits>{pass});
    }
    std::swap(pairs, spare);
  }
  return pairs;
}

}  // namespace

SortedIndex sort_pairs(const Executor& exec, SortedIndex pairs, uint64_t largest) {
  if (pairs.targets.size() == 0) return pairs;
  if constexpr (has_device_kernels) {
    if (exec.uses_device_kernels()) return radix_sort<true>(exec, std::move(pairs), largest);
  }
  return radix_sort<false>(exec, std::move(pairs), largest);
}

}  // namespace xp::detail::kernels
