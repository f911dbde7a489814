#pragma once

// This header gives a device scatter an atomic form of `combine` for every real element type.

#include "kernels/device/packs.hpp"

#include <bit>

#include "core/indexing.hpp"

namespace xp::detail::kernels::device {

/// Replaces a word with `change(word)`, whatever other threads do to it meanwhile. It retries until
/// its compare-and-swap succeeds, so `change` may be called several times.
template <class Word, class Change>
KOKKOS_FORCEINLINE_FUNCTION void change_atomically(Word* word, const Change& change) {
  for (Word seen = Kokkos::atomic_load(word);;) {
    const Word wanted = change(seen);
    if (wanted == seen) return;
    const Word found = Kokkos::atomic_compare_exchange(word, seen, wanted);
    if (found == seen) return;
    seen = found;
  }
}

/// Floats that are not negative are in the order of their bits as signed integers, and negative
/// ones in the reverse of that as unsigned integers. So one integer atomic takes a maximum or a
/// minimum, and tells the zeros apart. Kokkos's own for floats loops, and lets a number overwrite a
/// NaN.
template <Combine Kind, class T>
KOKKOS_FORCEINLINE_FUNCTION void choose_atomically(T* slot, T value) {
  using Signed = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  using Unsigned = std::make_unsigned_t<Signed>;
  constexpr bool larger = Kind == Combine::maximum;
  // A slot only ever moves one way, so a stale value is safe here. This test spares most atomics,
  // and also keeps a NaN that was stored before the launch, whose sign may be the losing one.
  const auto seen = Kokkos::bit_cast<T>(*reinterpret_cast<const Signed*>(slot));
  if (Kokkos::isnan(seen) || (larger ? seen > value : seen < value)) return;
  auto bits = Kokkos::bit_cast<Signed>(value);
  if (Kokkos::isnan(value)) bits = larger ? bits & highest<Signed> : bits | lowest<Signed>;
  if (bits >= 0) {
    auto* const word = reinterpret_cast<Signed*>(slot);
    larger ? Kokkos::atomic_max(word, bits) : Kokkos::atomic_min(word, bits);
  } else {
    auto* const word = reinterpret_cast<Unsigned*>(slot);
    const auto reversed = static_cast<Unsigned>(bits);
    larger ? Kokkos::atomic_min(word, reversed) : Kokkos::atomic_max(word, reversed);
  }
}

/// Does `*slot = combine<Kind>(*slot, value)` atomically.
template <Combine Kind, class T>
KOKKOS_FORCEINLINE_FUNCTION void combine_atomically(T* slot, T value) {
  if constexpr (sizeof(T) < sizeof(uint32_t)) {
    // Kokkos takes a lock for these sizes, and its lock table aborts on SYCL. The aligned word that
    // holds the slot lies on the slot's page, and its other bytes are put back as they were found.
    static_assert(std::endian::native == std::endian::little);
    using Bits = std::make_unsigned_t<T>;
    const auto skipped =
        static_cast<int>(reinterpret_cast<std::uintptr_t>(slot) % sizeof(uint32_t));
    auto* word = reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(slot) - skipped);
    change_atomically(word, [&](uint32_t seen) {
      const auto stored = static_cast<Bits>(seen >> 8 * skipped);
      const auto combined = static_cast<Bits>(combine<Kind>(static_cast<T>(stored), value));
      return seen ^ (static_cast<uint32_t>(stored ^ combined) << 8 * skipped);
    });
  } else if constexpr (Kind == Combine::sum) {
    Kokkos::atomic_add(slot, value);
  } else if constexpr (std::is_floating_point_v<T>) {
    choose_atomically<Kind>(slot, value);
  } else if constexpr (Kind == Combine::maximum) {
    Kokkos::atomic_max(slot, value);
  } else {
    Kokkos::atomic_min(slot, value);
  }
}

/// The slots must be in the device's memory, and not in a team's scratch.
template <Combine Kind, class T>
KOKKOS_FORCEINLINE_FUNCTION void combine_atomically(Pack<T>* slots, const Pack<T>& values) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
  if constexpr (Kind == Combine::sum && std::is_same_v<T, float>) {
    atomicAdd(reinterpret_cast<float4*>(slots), float4{values[0], values[1], values[2], values[3]});
  } else
#endif
  {
    XP_UNROLLED
    for (int k = 0; k < pack_size; ++k) combine_atomically<Kind>(slots->of + k, values[k]);
  }
}

/// Returns whether one atomic adds a whole pack of floats. A host that stands in for a device says
/// so too, so that its tests reach the kernels which rely on that.
inline bool adds_packs_at_once([[maybe_unused]] const Executor& exec) {
#ifdef KOKKOS_ENABLE_CUDA
  return CUDART_VERSION >= 12010 && device_instance(exec).cuda_device_prop().major >= 9;
#else
  return std::is_same_v<DeviceExec, Kokkos::DefaultHostExecutionSpace>;
#endif
}

using detail::combine;

template <Combine Kind, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T> combine(Pack<T> stored, const Pack<T>& values) {
  XP_UNROLLED
  for (int k = 0; k < pack_size; ++k) stored[k] = combine<Kind>(stored[k], values[k]);
  return stored;
}

/// Combines each value into `column[row * step]`, unless its row is negative. Neighbours with one
/// row are combined first, and so share an atomic. T may itself be a pack.
template <Combine Kind, class T>
KOKKOS_FORCEINLINE_FUNCTION void combine_runs(T* column, int64_t step, const Pack<int64_t>& rows,
                                              const Pack<T>& values) {
  T held = values[0];
  XP_UNROLLED
  for (int k = 1; k <= pack_size; ++k) {
    const int next = k % pack_size;
    if (next > 0 && rows[next] == rows[k - 1]) {
      held = combine<Kind>(held, values[next]);
      continue;
    }
    if (rows[k - 1] >= 0) combine_atomically<Kind>(column + rows[k - 1] * step, held);
    held = values[next];
  }
}

}  // namespace xp::detail::kernels::device
