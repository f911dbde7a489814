// Stored seeds must keep their numbers, so the whole scheme is rebuilt here on Random123's Philox.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <sstream>
#include <utility>
#include <vector>

#include "support/arrays.hpp"
#include "support/instruction_sets.hpp"
#include "support/limits.hpp"

// After Kokkos, as core/element.hpp asks.
#include <Random123/philox.h>

#include "core/philox.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using std::uint32_t;
using std::uint64_t;
using xp::Generator;
using State = Generator::State;
using Block = std::array<uint32_t, 4>;
__extension__ using Product = unsigned __int128;

constexpr uint64_t all_ones = ~uint64_t{0};
constexpr uint64_t top_bit = uint64_t{1} << 63;
constexpr uint64_t most_calls = uint64_t{1} << 48;

constexpr State states[] = {
    {0, 0, 0}, {0x0123456789abcdef, 7, 0x123400000005}, {all_ones, 0xffffffff, most_calls - 1}};

uint32_t low_half(uint64_t value) { return static_cast<uint32_t>(value); }
uint32_t high_half(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

Block expected_block(const State& state, uint64_t number, uint32_t attempt) {
  const philox4x32_ctr_t counter = {
      {low_half(number), high_half(number) | attempt << 8 | high_half(state.calls) << 16,
       low_half(state.calls), state.stream}};
  const philox4x32_key_t key = {{low_half(state.seed), high_half(state.seed)}};
  const philox4x32_ctr_t made = philox4x32_R(10, counter, key);
  return {made.v[0], made.v[1], made.v[2], made.v[3]};
}

uint32_t word32(const State& state, int64_t position, uint32_t attempt = 0) {
  const auto at = static_cast<uint64_t>(position);
  return expected_block(state, at / 4, attempt)[at % 4];
}

uint64_t word64(const State& state, int64_t position, uint32_t attempt = 0) {
  const auto at = static_cast<uint64_t>(position);
  const Block block = expected_block(state, at / 2, attempt);
  return block[at % 2 * 2] | uint64_t{block[at % 2 * 2 + 1]} << 32;
}

/// The top `bits` of the word that an element of `dtype` takes, as a fraction.
long double fraction(const State& state, DType dtype, int64_t position, int bits) {
  const uint64_t word =
      dtype == xp::float32 ? uint64_t{word32(state, position)} << 32 : word64(state, position);
  return std::ldexp(static_cast<long double>(word >> (64 - bits)), -bits);
}

int digits_of(DType dtype) { return dtype == xp::float32 ? 24 : 53; }

uint64_t below(const State& state, int64_t position, uint64_t choices) {
  for (uint32_t attempt = 0;; ++attempt) {
    const Product scaled = Product{word64(state, position, attempt)} * choices;
    if (static_cast<uint64_t>(scaled) >= (Product{1} << 64) % choices) {
      return static_cast<uint64_t>(scaled >> 64);
    }
  }
}

Tensor expected_uniforms(const State& state, DType dtype, const Shape& shape) {
  Tensor expected(dtype, shape);
  for (int64_t i = 0; i < expected.size(); ++i) {
    expected.set_real(i, fraction(state, dtype, i, digits_of(dtype)));
  }
  return expected;
}

Tensor expected_integers(const State& state, DType dtype, const Shape& shape, int64_t low,
                         uint64_t choices) {
  Tensor expected(dtype, shape);
  for (int64_t i = 0; i < expected.size(); ++i) {
    expected.set_real(
        i, static_cast<long double>(low) + static_cast<long double>(below(state, i, choices)));
  }
  return expected;
}

Tensor expected_permutation(const State& state, DType dtype, int64_t count) {
  int bits = 0;
  while ((count >> bits) > 8192) ++bits;
  std::vector<Values> buckets(std::size_t{1} << bits);
  for (int64_t i = 0; i < count; ++i) {
    buckets[uint64_t{word32(state, i, 255)} >> (32 - bits)].push_back(static_cast<long double>(i));
  }
  Values values;
  for (Values& bucket : buckets) {
    for (std::size_t i = 0; i < bucket.size(); ++i) {
      std::swap(bucket[i], bucket[below(state, static_cast<int64_t>(values.size() + i), i + 1)]);
    }
    values.insert(values.end(), bucket.begin(), bucket.end());
  }
  return {dtype, {count}, values};
}

testing::AssertionResult is_box_muller(const Array& actual, const State& state) {
  const Tensor y = download(actual);
  const int radius_bits = 8 * xp::itemsize(y.dtype()) - 1;
  const int digits = digits_of(y.dtype());
  for (int64_t i = 0; i < y.size(); ++i) {
    const int64_t first = i - i % 2;
    const long double open_unit =
        fraction(state, y.dtype(), first, radius_bits) + std::ldexp(0.5L, -radius_bits);
    const long double radius = std::sqrt(-2 * std::log(open_unit));
    const long double angle =
        2 * std::numbers::pi_v<long double> * fraction(state, y.dtype(), first + 1, digits);
    const long double expected = radius * (i == first ? std::cos(angle) : std::sin(angle));
    // Rounding the angle costs most at a large radius, and rounding the fraction at a small one.
    if (!(std::abs(y.real(i) - expected) <= std::ldexp(64 * (radius + 1 / radius), -digits))) {
      return testing::AssertionFailure()
             << "element " << i << " is " << y.real(i) << ", expected " << expected;
    }
  }
  return testing::AssertionSuccess();
}

// From Random123's kat_vectors. No call is long enough to reach the last two counters.
TEST(Philox, GivesThePublishedKnownAnswers) {
  struct Known {
    State state;
    int64_t number;
    uint32_t attempt;
    Block answer;
  };
  const Known vectors[] = {{{0, 0, 0}, 0, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
                           {{all_ones, 0xffffffff, 0xffffffffffff},
                            0xffffffffff,
                            0xff,
                            {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
                           {{0x299f31d0a4093822, 0x03707344, 0x85a313198a2e},
                            0xd3243f6a88,
                            0x08,
                            {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}};
  for (const Known& known : vectors) {
    const xp::detail::RandomSource source{
        .seed = known.state.seed, .call = known.state.calls, .stream = known.state.stream};
    const xp::detail::RandomBlock made = source.block(known.number, known.attempt);
    EXPECT_EQ((Block{made.word[0], made.word[1], made.word[2], made.word[3]}), known.answer);
    EXPECT_EQ(expected_block(known.state, static_cast<uint64_t>(known.number), known.attempt),
              known.answer);
  }
}

TEST(Philox, AFreshGeneratorStartsWithTheFirstKnownAnswer) {
  Generator generator(0);
  EXPECT_TRUE(has_values(xp::randint(generator, least_int64, top_bit, 2),
                         {0xe169c58d6627e8d5p0L - 0x1p63L, 0x9b00dbd8bc57ac4cp0L - 0x1p63L}));
}

TEST(Rand, IsTheTopBitsOfPhiloxUnderEveryInstructionSet) {
  for (const State& state : states) {
    for (const DType dtype : float_dtypes) {
      for (const int64_t size : {0, 1, 3, 128, 257, 1001}) {
        SCOPED_TRACE(describe(state.seed, dtype, size));
        const Tensor expected = expected_uniforms(state, dtype, {size});
        for_each_instruction_set([&] {
          Generator generator(state);
          EXPECT_TRUE(matches(xp::rand(generator, {size}, {.dtype = dtype}), expected));
        });
      }
    }
  }
}

// Rounding this word to a float, rather than dropping its low bits, would give 1.
TEST(Rand, StaysBelowOneForTheLargestWords) {
  const State state{207, 0, 0};
  constexpr int64_t position = 39758;
  ASSERT_GE(word32(state, position), 0xffffff80U);
  Generator generator(state);
  const Tensor y = download(xp::rand(generator, {position + 1}, {.dtype = xp::float32}));
  EXPECT_EQ(y.real(position), 1 - 0x1p-24L);
}

TEST(Randn, IsBoxMullerOnPhiloxUnderEveryInstructionSet) {
  for_each_instruction_set([] {
    for (const State& state : states) {
      for (const DType dtype : float_dtypes) {
        for (const int64_t size : {1, 777}) {
          Generator generator(state);
          EXPECT_TRUE(is_box_muller(xp::randn(generator, {size}, {.dtype = dtype}), state));
        }
      }
    }
  });
}

TEST(Randint, IsLemiresMethodOnPhilox) {
  // The wide ranges reject up to half of their draws.
  const uint64_t highs[] = {1, 6, uint64_t{1} << 32, uint64_t{3} << 61, top_bit + 1, all_ones};
  for (const State& state : states) {
    for (const uint64_t high : highs) {
      SCOPED_TRACE(describe(state.seed, high));
      const Tensor expected = expected_integers(state, xp::uint64, {301}, 0, high);
      for_each_instruction_set([&] {
        Generator generator(state);
        EXPECT_TRUE(
            matches(xp::randint(generator, 0, high, {301}, {.dtype = xp::uint64}), expected));
      });
    }
  }
}

TEST(Randint, CoversTheWholeOfANarrowDtype) {
  for (const DType dtype : index_dtypes) {
    if (xp::itemsize(dtype) == 8) continue;
    const auto low = static_cast<int64_t>(lowest(dtype));
    const auto high = static_cast<int64_t>(highest(dtype)) + 1;
    Generator generator(states[1]);
    EXPECT_TRUE(matches(
        xp::randint(generator, low, high, {300}, {.dtype = dtype}),
        expected_integers(states[1], dtype, {300}, low, static_cast<uint64_t>(high - low))));
    EXPECT_THROW(xp::randint(generator, low - 1, high, {1}, {.dtype = dtype}), xp::ValueError);
    EXPECT_THROW(xp::randint(generator, low, high + 1, {1}, {.dtype = dtype}), xp::ValueError);
  }
}

TEST(Randperm, IsAShuffleOfRandomBuckets) {
  Random random(1);
  for (const int64_t count : {0, 1, 2, 128, 129, 8192, 8193, 70001}) {
    SCOPED_TRACE(describe("count", count));
    const DType dtype = count == 128 ? xp::int8 : xp::int32;
    Generator wide(states[1]);
    EXPECT_TRUE(
        matches(xp::randperm(wide, count), expected_permutation(states[1], xp::int64, count)));
    const Tensor expected = expected_permutation(states[2], dtype, count);
    const Array y = dirty_out(expected, random);
    Generator narrow(states[2]);
    xp::randperm(narrow, count, xp::out(y));
    EXPECT_TRUE(was_written(y, expected));
  }
}

TEST(RandomNumbers, DependOnlyOnTheRowMajorPosition) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const Shape shape = seed < 3 ? Shape{301, 3, 41} : random.shape(seed % 9);
    const DType real = random.pick(float_dtypes);
    const DType integer = random.pick(index_dtypes);
    Generator generator(static_cast<uint64_t>(seed));

    const Tensor uniforms = expected_uniforms(generator.state(), real, shape);
    const Array y = dirty_out(uniforms, random);
    xp::rand(generator, shape, xp::out(y));
    EXPECT_TRUE(was_written(y, uniforms));

    Generator twin = generator;
    xp::randn(generator, shape, xp::out(y));
    EXPECT_TRUE(is_box_muller(y, twin.state()));
    EXPECT_TRUE(was_written(y, download(xp::randn(twin, shape, {.dtype = real}))));

    const Tensor integers = expected_integers(generator.state(), integer, shape, 5, 95);
    const Array k = dirty_out(integers, random);
    xp::randint(generator, 5, 100, shape, xp::out(k));
    EXPECT_TRUE(was_written(k, integers));
  }
}

TEST(RandomNumbers, AreTheSameOnTheHost) {
  const Kokkos::DefaultHostExecutionSpace host;
  Generator generator(9);
  const Array y = xp::rand(host, generator, {40000});
  EXPECT_EQ(y.space(), xp::Space::host);
  EXPECT_TRUE(matches(y, expected_uniforms({9, 0, 0}, xp::float64, {40000})));
  EXPECT_TRUE(matches(xp::randperm(host, generator, 9000),
                      expected_permutation({9, 0, 1}, xp::int64, 9000)));
}

TEST(RandomNumbers, TypedCallsReturnViews) {
  Generator generator(3);
  const std::size_t n = 5;
  const auto u = xp::rand<float>(generator, n);
  const auto g = xp::randn<float>(Exec(), generator, {n});
  const auto k = xp::randint<int64_t>(generator, -2, 9, n);
  const auto p = xp::randperm<int64_t>(generator, n);
  static_assert(is_managed_view<decltype(u), float*>);
  static_assert(is_managed_view<decltype(g), float*>);
  static_assert(is_managed_view<decltype(k), int64_t*>);
  static_assert(is_managed_view<decltype(p), int64_t*>);
  EXPECT_TRUE(matches(u, expected_uniforms({3, 0, 0}, xp::float32, {5})));
  EXPECT_TRUE(is_box_muller(g, {3, 0, 1}));
  EXPECT_TRUE(matches(k, expected_integers({3, 0, 2}, xp::int64, {5}, -2, 11)));
  EXPECT_TRUE(matches(p, expected_permutation({3, 0, 3}, xp::int64, 5)));
}

TEST(RandomNumbers, LikeFormsFollowTheirOperand) {
  Generator generator(4);
  const auto u = xp::rand_like(generator, Kokkos::View<double**, Kokkos::LayoutLeft>("x", 3, 5));
  static_assert(is_managed_view<decltype(u), double**, Kokkos::LayoutLeft>);
  EXPECT_TRUE(matches(u, expected_uniforms({4, 0, 0}, xp::float64, {3, 5})));

  const Array x = zeros_of(xp::int16, {2, 3});
  const Array g = xp::randn_like(Exec(), generator, x, {.dtype = xp::float32});
  EXPECT_EQ(g.dtype(), xp::float32);
  EXPECT_EQ(g.shape(), x.shape());
  EXPECT_TRUE(is_box_muller(g, {4, 0, 1}));
  EXPECT_TRUE(matches(xp::randint_like(generator, 1, 7, x),
                      expected_integers({4, 0, 2}, xp::int16, {2, 3}, 1, 6)));
}

TEST(RandomNumbers, ARefusedCallLeavesTheGeneratorAlone) {
  Generator generator(5);
  EXPECT_THROW(xp::rand(generator, {2}, {.dtype = xp::int32}), xp::TypeError);
  EXPECT_THROW(xp::randn_like(generator, ints({1})), xp::TypeError);
  EXPECT_THROW(xp::randint(generator, 0, 2, {2}, {.dtype = xp::float64}), xp::TypeError);
  EXPECT_THROW(xp::randperm(generator, 2, {.dtype = xp::bool_}), xp::TypeError);
  EXPECT_THROW(xp::rand(generator, -1), xp::ValueError);
  EXPECT_THROW(xp::rand(generator, int64_t{1} << 41), xp::ValueError);
  EXPECT_THROW(xp::randn(generator, int64_t{1} << 50), xp::ValueError);
  EXPECT_THROW(xp::rand(generator, {3}, xp::out(doubles({0, 0}))), xp::ShapeError);
  EXPECT_THROW(xp::randint(generator, 3, 3, 2), xp::ValueError);
  EXPECT_THROW(xp::randint(generator, 4, 3, 2), xp::ValueError);
  EXPECT_THROW(xp::randint(generator, 0.5, 3, 2), xp::ValueError);
  EXPECT_THROW(xp::randint(generator, 0, 2.5, 2), xp::ValueError);
  EXPECT_THROW(xp::randint(generator, 0, top_bit + 1, 2), xp::ValueError);
  EXPECT_THROW(xp::randperm(generator, -1), xp::ValueError);
  EXPECT_THROW(xp::randperm(generator, 129, {.dtype = xp::int8}), xp::ValueError);
  EXPECT_EQ(generator, Generator(5));
}

// Restart files hold this text.
TEST(GeneratorState, TheStoredFormatIsFixed) {
  const char* text = "xp-philox4x32-10 1 18446744073709551615 4294967295 5000000000 end";
  const State state{all_ones, 0xffffffff, 5000000000};
  std::ostringstream written;
  written << Generator(state);
  EXPECT_EQ(written.str(), text);

  std::istringstream stored(text);
  Generator generator;
  stored >> generator;
  EXPECT_TRUE(matches(xp::rand(generator, 5), expected_uniforms(state, xp::float64, {5})));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
