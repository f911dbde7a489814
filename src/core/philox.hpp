#pragma once

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011), and how xp turns its words into numbers.
// Stored seeds must give the same numbers in every release: docs/random.md states this scheme.

#include "core/element.hpp"

namespace xp::detail {

inline constexpr uint32_t philox_multiplier_0 = 0xD2511F53;
inline constexpr uint32_t philox_multiplier_1 = 0xCD9E8D57;
inline constexpr uint32_t philox_key_step_0 = 0x9E3779B9;
inline constexpr uint32_t philox_key_step_1 = 0xBB67AE85;
inline constexpr int philox_rounds = 10;

inline constexpr uint64_t most_random_calls = uint64_t{1} << 48;
inline constexpr int64_t most_random_elements = int64_t{1} << 41;

/// Four 32-bit words, or two 64-bit ones with the earlier word in the low half.
struct RandomBlock {
  uint32_t word[4];

  XP_INLINE uint64_t wide(bool second) const {
    return second ? word[2] | uint64_t{word[3]} << 32 : word[0] | uint64_t{word[1]} << 32;
  }
};

/// The numbers of one call.
struct RandomSource {
  uint64_t seed;
  uint64_t call;
  uint32_t stream;

  /// The counter's first two words: 40 bits of block, 8 of attempt, and the call's top 16.
  XP_INLINE uint64_t counter_low(int64_t block, uint32_t attempt) const {
    return static_cast<uint64_t>(block) | uint64_t{attempt} << 40 | call >> 32 << 48;
  }

  XP_INLINE RandomBlock block(int64_t number, uint32_t attempt = 0) const {
    const uint64_t low = counter_low(number, attempt);
    RandomBlock x{{static_cast<uint32_t>(low), static_cast<uint32_t>(low >> 32),
                   static_cast<uint32_t>(call), stream}};
    auto key_0 = static_cast<uint32_t>(seed);
    auto key_1 = static_cast<uint32_t>(seed >> 32);
    for (int round = 0; round < philox_rounds; ++round) {
      const uint64_t product_0 = uint64_t{philox_multiplier_0} * x.word[0];
      const uint64_t product_1 = uint64_t{philox_multiplier_1} * x.word[2];
      x = {{static_cast<uint32_t>(product_1 >> 32) ^ x.word[1] ^ key_0,
            static_cast<uint32_t>(product_1),
            static_cast<uint32_t>(product_0 >> 32) ^ x.word[3] ^ key_1,
            static_cast<uint32_t>(product_0)}};
      key_0 += philox_key_step_0;
      key_1 += philox_key_step_1;
    }
    return x;
  }

  XP_INLINE uint64_t wide(int64_t position, uint32_t attempt = 0) const {
    return block(position >> 1, attempt).wide((position & 1) != 0);
  }
};

/// The attempt that labels a permutation's buckets; those below it serve rejections.
inline constexpr uint32_t bucket_attempt = 255;

/// 2^64 mod range, by shifts and subtractions: a GPU has no divider, and this is rarely reached.
XP_INLINE uint64_t rejected_draws(uint64_t range) {
  uint64_t remainder = range > 1 ? 1 : 0;
  for (int bit = 0; bit < 64; ++bit) {
    remainder = remainder >= range - remainder ? remainder - (range - remainder) : 2 * remainder;
  }
  return remainder;
}

/// Lemire's unbiased integer in [0, range), from `bits` = source.wide(position). `rejected` is
/// rejected_draws(range), or `range` itself if that has not been computed.
XP_INLINE uint64_t bounded(const RandomSource& source, int64_t position, uint64_t bits,
                           uint64_t range, uint64_t rejected) {
  if (bits * range < rejected) {
    if (rejected == range) rejected = rejected_draws(range);
    for (uint32_t attempt = 1; bits * range < rejected && attempt < bucket_attempt; ++attempt) {
      bits = source.wide(position, attempt);
    }
  }
  return multiply_high(bits, range);
}

/// low + [0, range), modulo 2^64. A range of 0 stands for 2^64.
struct IntegerRange {
  uint64_t low;
  uint64_t range;
  uint64_t rejected;

  XP_INLINE uint64_t draw(const RandomSource& source, int64_t position, uint64_t bits) const {
    return low + (range == 0 ? bits : bounded(source, position, bits, range, rejected));
  }
};

/// A permutation sends each number to a random bucket, then shuffles each bucket: unbiased (Rao;
/// Sandelius), parallel, and within the cache.
constexpr int bucket_bits(int64_t count) {
  int bits = 0;
  while (bits < 20 && (count >> bits) > 8192) ++bits;
  return bits;
}

XP_INLINE int64_t bucket_of(uint32_t word, int bits) {
  return static_cast<int64_t>(uint64_t{word} << bits >> 32);
}

/// One Fisher-Yates step of the bucket that starts at `first`.
XP_INLINE void shuffle_step(const RandomSource& source, int64_t* values, int64_t first,
                            int64_t position, uint64_t bits) {
  const auto choices = static_cast<uint64_t>(position - first + 1);
  const int64_t other =
      first + static_cast<int64_t>(bounded(source, position, bits, choices, choices));
  const int64_t held = values[position];
  values[position] = values[other];
  values[other] = held;
}

enum class Distribution : std::uint8_t { uniform, normal };

}  // namespace xp::detail
