// This file runs Philox with one block in each vector lane, and turns its words into uniform and
// normal numbers. The words must equal those of RandomSource::block.

#include <cstring>
#include <numbers>

#include "simd/loops.hpp"
#include "simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/random.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR
void fill_words(const RandomSource& source, uint32_t attempt, int64_t first_block,
                RandomWords& words) {
  for (int block = 0; block < RandomWords::blocks; ++block) {
    const RandomBlock made = source.block(first_block + block, attempt);
    words.wide[2 * block] = made.wide(false);
    words.wide[2 * block + 1] = made.wide(true);
  }
}
#else
// Each word sits in the low half of a 64-bit lane. The high halves hold leftovers, which the
// multiplications never read.
void fill_words(const RandomSource& source, uint32_t attempt, int64_t first_block,
                RandomWords& words) {
  using D = hn::ScalableTag<uint64_t>;
  using V = hn::Vec<D>;
  const D d;
  const hn::Repartition<uint32_t, D> halves;
  // Independent chains hide the latency of the multiplications.
  constexpr int chains = 2;
  const V low_half = hn::Set(d, 0xffffffff);
  V keys[philox_rounds][2];
  for (uint32_t round = 0; round < philox_rounds; ++round) {
    keys[round][0] = hn::Set(d, source.seed + round * philox_key_step_0);
    keys[round][1] = hn::Set(d, (source.seed >> 32) + round * philox_key_step_1);
  }
  V counter = hn::Iota(d, source.counter_low(first_block, attempt));
  for (int block = 0; block < RandomWords::blocks; block += chains * lanes<D>) {
    V x[chains][4];
    for (auto& state : x) {
      state[0] = counter;
      state[1] = hn::ShiftRight<32>(counter);
      state[2] = hn::Set(d, source.call);
      state[3] = hn::Set(d, source.stream);
      counter = hn::Add(counter, hn::Set(d, lanes<D>));
    }
#pragma GCC unroll 10
    for (const auto& key : keys) {
      for (auto& state : x) {
        const V product_0 =
            hn::MulEven(hn::BitCast(halves, state[0]), hn::Set(halves, philox_multiplier_0));
        const V product_1 =
            hn::MulEven(hn::BitCast(halves, state[2]), hn::Set(halves, philox_multiplier_1));
        state[0] = hn::Xor(hn::ShiftRight<32>(product_1), hn::Xor(state[1], key[0]));
        state[1] = product_1;
        state[2] = hn::Xor(hn::ShiftRight<32>(product_0), hn::Xor(state[3], key[1]));
        state[3] = product_0;
      }
    }
    uint64_t* next = words.wide + ptrdiff_t{2} * block;
    for (const auto& state : x) {
      hn::StoreInterleaved2(hn::OrAnd(hn::ShiftLeft<32>(state[1]), state[0], low_half),
                            hn::OrAnd(hn::ShiftLeft<32>(state[3]), state[2], low_half), d, next);
      next += 2 * lanes<D>;
    }
  }
}
#endif

// Converts the top `Bits` bits of each word to a float.
template <int Bits, class D, class Words>
HWY_INLINE auto top_bits(D d, Words words) {
  constexpr int dropped = 8 * static_cast<int>(sizeof(hn::TFromD<D>)) - Bits;
  return hn::ConvertTo(d, hn::BitCast(hn::RebindToSigned<D>(), hn::ShiftRight<dropped>(words)));
}

template <class T>
void to_numbers(Distribution distribution, const RandomWords& words, T* numbers) {
  using D = hn::ScalableTag<T>;
  const D d;
  const hn::RebindToUnsigned<D> unsigned_d;
  using Word = hn::TFromD<decltype(unsigned_d)>;
  constexpr int count = sizeof(words) / sizeof(T);
  constexpr bool single = sizeof(T) == 4;
  constexpr int digits = single ? 24 : 53;
  const auto unit = hn::Set(d, single ? T(0x1p-24) : T(0x1p-53));
  // The words are copied, because they were written under another type.
  alignas(64) Word own[count];
  std::memcpy(own, &words, sizeof words);

  if (distribution == Distribution::uniform) {
    for (int i = 0; i < count; i += lanes<D>) {
      hn::StoreU(hn::Mul(top_bits<digits>(d, hn::Load(unsigned_d, own + i)), unit), d, numbers + i);
    }
    return;
  }
  // The Box-Muller transform makes two normal numbers from each pair of words. The radius takes all
  // but one bit of its word, to reach far into the tail.
  const auto radius_unit = hn::Set(d, single ? T(0x1p-31) : T(0x1p-63));
  for (int i = 0; i < count; i += 2 * lanes<D>) {
    hn::Vec<decltype(unsigned_d)> first;
    hn::Vec<decltype(unsigned_d)> second;
    hn::LoadInterleaved2(unsigned_d, own + i, first, second);
    const auto open_unit =
        hn::Mul(hn::Add(top_bits<single ? 31 : 63>(d, first), hn::Set(d, T(0.5))), radius_unit);
    const auto radius = hn::Sqrt(hn::Abs(hn::Mul(hn::Set(d, 2), hn::Log(d, open_unit))));
    const auto angle =
        hn::Mul(hn::Mul(top_bits<digits>(d, second), unit), hn::Set(d, 2 * std::numbers::pi_v<T>));
    hn::StoreInterleaved2(hn::Mul(radius, hn::Cos(d, angle)), hn::Mul(radius, hn::Sin(d, angle)), d,
                          numbers + i);
  }
}

void fill_numbers(Distribution distribution, DType dtype, const RandomWords& words, char* numbers) {
  if (dtype == float32) return to_numbers(distribution, words, reinterpret_cast<float*>(numbers));
  to_numbers(distribution, words, reinterpret_cast<double*>(numbers));
}

}  // namespace
}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xp::detail::simd {

HWY_EXPORT(fill_words);
HWY_EXPORT(fill_numbers);

void random_words(const RandomSource& source, uint32_t attempt, int64_t first_block,
                  RandomWords& words) {
  HWY_DYNAMIC_DISPATCH(fill_words)(source, attempt, first_block, words);
}

void random_numbers(Distribution distribution, DType dtype, const RandomWords& words,
                    char* numbers) {
  HWY_DYNAMIC_DISPATCH(fill_numbers)(distribution, dtype, words, numbers);
}

}  // namespace xp::detail::simd
#endif
