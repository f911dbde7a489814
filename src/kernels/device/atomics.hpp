#pragma once

// This header gives a device scatter an atomic form of `combine` for every real element type.

#include "kernels/shared/launch.hpp"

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
    // Kokkos's atomic_max lets a number overwrite a NaN, and cannot tell the zeros apart.
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    change_atomically(reinterpret_cast<Bits*>(slot), [&](Bits seen) {
      return Kokkos::bit_cast<Bits>(combine<Kind>(Kokkos::bit_cast<T>(seen), value));
    });
  } else if constexpr (Kind == Combine::maximum) {
    Kokkos::atomic_max(slot, value);
  } else {
    Kokkos::atomic_min(slot, value);
  }
}

}  // namespace xp::detail::kernels::device
