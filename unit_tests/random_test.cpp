// Stored seeds must keep their numbers, so the whole scheme is rebuilt here on Random123's Philox.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <numbers>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include "support/arrays.hpp"
#include "support/instruction_sets.hpp"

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
using Sample = std::vector<double>;
__extension__ using Product = unsigned __int128;

constexpr uint64_t all_ones = ~uint64_t{0};
constexpr uint64_t top_bit = uint64_t{1} << 63;
constexpr uint64_t most_calls = uint64_t{1} << 48;
constexpr int64_t least_int64 = std::numeric_limits<int64_t>::min();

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

Sample sample_of(const Array& array) {
  const Tensor y = download(array);
  Sample sample;
  for (int64_t i = 0; i < y.size(); ++i) sample.push_back(static_cast<double>(y.real(i)));
  return sample;
}

// A correct generator exceeds each of these at about one seed in 20,000.
constexpr double ks_limit = 2.3;
constexpr double sigma_limit = 4.1;

/// Kolmogorov and Smirnov's distance from the uniform distribution, times the root of the size.
double ks_statistic(Sample sample) {
  std::sort(sample.begin(), sample.end());
  const auto size = static_cast<double>(sample.size());
  double distance = 0;
  double before = 0;
  for (const double value : sample) {
    distance = std::max({distance, value - before / size, (before + 1) / size - value});
    ++before;
  }
  return distance * std::sqrt(size);
}

/// How far the chi-square of `cells` equally likely labels is from its centre, in standard
/// deviations (Wilson and Hilferty). Too even a spread fails as well.
double chi_square_sigmas(const Sample& labels, int cells) {
  std::map<double, double> counts;
  for (const double label : labels) ++counts[label];
  EXPECT_EQ(std::ssize(counts), cells);
  const double expected = static_cast<double>(labels.size()) / cells;
  double sum = 0;
  for (const auto& cell : counts) sum += std::pow(cell.second - expected, 2) / expected;
  const double variance = 2.0 / (9 * (cells - 1));
  return std::abs(std::cbrt(sum / (cells - 1)) - (1 - variance)) / std::sqrt(variance);
}

/// The same for pairs of uniforms, on a grid of 8 by 8.
double dependence_sigmas(const Sample& a, const Sample& b) {
  Sample labels;
  for (std::size_t i = 0; i < a.size(); ++i) {
    labels.push_back(8 * std::floor(8 * a[i]) + std::floor(8 * b[i]));
  }
  return chi_square_sigmas(labels, 64);
}

double neighbour_sigmas(const Sample& uniforms) {
  Sample halves[2];
  for (std::size_t i = 0; i < uniforms.size(); ++i) halves[i % 2].push_back(uniforms[i]);
  return dependence_sigmas(halves[0], halves[1]);
}

double binomial_sigmas(const Sample& sample, double chance,
                       const std::function<bool(double)>& event) {
  const auto hits = static_cast<double>(std::count_if(sample.begin(), sample.end(), event));
  const double mean = chance * static_cast<double>(sample.size());
  return std::abs(hits - mean) / std::sqrt(mean * (1 - chance));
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

TEST(Rand, IsUniformAndIndependent) {
  Generator generator(2024);
  for (const DType dtype : float_dtypes) {
    const Sample sample = sample_of(xp::rand(generator, {60000}, {.dtype = dtype}));
    EXPECT_GE(*std::min_element(sample.begin(), sample.end()), 0);
    EXPECT_LT(*std::max_element(sample.begin(), sample.end()), 1);
    EXPECT_LT(ks_statistic(sample), ks_limit) << dtype;
    EXPECT_LT(neighbour_sigmas(sample), sigma_limit) << dtype;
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

TEST(Randn, IsNormalAndIndependent) {
  Generator generator(2025);
  for (const DType dtype : float_dtypes) {
    SCOPED_TRACE(describe(dtype));
    const Sample sample = sample_of(xp::randn(generator, {100000}, {.dtype = dtype}));
    Sample quantiles;
    double squares = 0;
    for (const double value : sample) {
      quantiles.push_back(std::erfc(-value / std::numbers::sqrt2) / 2);
      squares += value * value;
    }
    ASSERT_LT(std::abs(squares - 100000) / std::sqrt(200000.0), sigma_limit);
    EXPECT_LT(ks_statistic(quantiles), ks_limit);
    EXPECT_LT(neighbour_sigmas(quantiles), sigma_limit);
    EXPECT_LT(binomial_sigmas(sample, std::erfc(3 / std::numbers::sqrt2),
                              [](double value) { return std::abs(value) > 3; }),
              sigma_limit);
  }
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

TEST(Randint, IsUniform) {
  Generator generator(2026);
  for (const int cells : {7, 100, 256}) {
    const Sample sample = sample_of(xp::randint(generator, -3, cells - 3, 30000));
    EXPECT_EQ(*std::min_element(sample.begin(), sample.end()), -3);
    EXPECT_EQ(*std::max_element(sample.begin(), sample.end()), cells - 4);
    EXPECT_LT(chi_square_sigmas(sample, cells), sigma_limit) << cells;
  }
}

// A remainder would put 3/8 of the draws in the first third. A product without rejection would
// favour two of the three residues instead.
TEST(Randint, HasNoBiasInAWideRange) {
  Generator generator(2027);
  const Array drawn = xp::randint(generator, 0, int64_t{3} << 61, 30000);
  EXPECT_LT(binomial_sigmas(sample_of(drawn), 1.0 / 3, [](double value) { return value < 0x1p61; }),
            sigma_limit);
  const Tensor y = download(drawn);
  Sample residues;
  for (int64_t i = 0; i < y.size(); ++i) {
    residues.push_back(static_cast<double>(static_cast<int64_t>(y.real(i)) % 3));
  }
  EXPECT_LT(binomial_sigmas(residues, 1.0 / 3, [](double residue) { return residue == 2; }),
            sigma_limit);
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

TEST(Randperm, GivesEachOrderOfFourEquallyOften) {
  Sample orders;
  for (uint64_t seed = 0; seed < 3600; ++seed) {
    Generator generator(seed);
    const Sample p = sample_of(xp::randperm(generator, 4));
    orders.push_back(64 * p[0] + 16 * p[1] + 4 * p[2] + p[3]);
  }
  EXPECT_LT(chi_square_sigmas(orders, 24), sigma_limit);
}

TEST(Randperm, MixesAcrossAndWithinBuckets) {
  constexpr int count = 64000;
  Generator generator(2028);
  Sample values = sample_of(xp::randperm(generator, count));
  Sample identity;
  Sample cells;
  double ascents = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    identity.push_back(static_cast<double>(i));
    cells.push_back(32 * std::floor(identity[i] / 2000) + std::floor(values[i] / 2000));
    if (i > 0 && values[i] > values[i - 1]) ++ascents;
  }
  // The fixed margins take 62 of the 1,023 degrees of freedom, which is 1.4 deviations.
  EXPECT_LT(chi_square_sigmas(cells, 1024), sigma_limit + 1.4);
  EXPECT_LT(std::abs(ascents - (count - 1) / 2.0) / std::sqrt((count + 1) / 12.0), sigma_limit);
  std::sort(values.begin(), values.end());
  EXPECT_TRUE(values == identity);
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

TEST(GeneratorState, EachCallAdvancesItByOneWhateverItsSize) {
  Generator generator(6, 2);
  xp::rand(generator, 0);
  xp::randn(generator, 1000);
  xp::randint(generator, 0, 9, 1);
  xp::randperm(generator, 0);
  EXPECT_TRUE(generator.state() == (State{6, 2, 4}));
}

TEST(GeneratorState, ARestartContinuesWhereTheRunStopped) {
  Generator generator(all_ones, 12);
  xp::rand(generator, 7);
  std::stringstream file;
  file << std::hex << generator << '\n' << 42;
  const State saved = generator.state();
  const Tensor expected = download(xp::randn(generator, 9));

  Generator from_text;
  int next_field = 0;
  file >> from_text >> next_field;
  EXPECT_EQ(next_field, 42);
  EXPECT_TRUE(matches(xp::randn(from_text, 9), expected));
  generator.set_state(saved);
  EXPECT_TRUE(matches(xp::randn(generator, 9), expected));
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

TEST(GeneratorState, RefusesOtherText) {
  for (const char* text :
       {"", "xp-philox4x32-10 1 2 3 4", "mt19937 1 2 3 4", "xp-philox4x32-10 2 2 3 4 end",
        "xp-philox4x32-10 1 2 3 end", "xp-philox4x32-10 1 -2 3 4 end",
        "xp-philox4x32-10 1 2 3 4x end", "xp-philox4x32-10 1 18446744073709551616 3 4 end",
        "xp-philox4x32-10 1 2 4294967296 4 end", "xp-philox4x32-10 1 2 3 281474976710657 end"}) {
    std::istringstream stored(text);
    Generator generator(8);
    EXPECT_THROW(stored >> generator, xp::ValueError) << text;
    EXPECT_EQ(generator, Generator(8)) << text;
  }
}

TEST(GeneratorState, NeverWrapsAround) {
  Generator generator(State{1, 0, most_calls - 1});
  xp::rand(generator, 1);
  EXPECT_THROW(xp::rand(generator, 1), xp::StateError);
  EXPECT_THROW(generator.set_state({1, 0, most_calls + 1}), xp::ValueError);
  EXPECT_THROW(static_cast<void>(Generator(1, -1)), xp::ValueError);
  EXPECT_THROW(static_cast<void>(Generator(1, int64_t{1} << 32)), xp::ValueError);
}

TEST(GeneratorState, StreamsSeedsAndCallsAreIndependent) {
  const State neighbours[] = {{1, 0, 0}, {1, 1, 0}, {2, 0, 0}, {1, 0, 1}};
  std::vector<Sample> samples;
  std::set<double> distinct;
  for (const State& state : neighbours) {
    Generator generator(state);
    samples.push_back(sample_of(xp::rand(generator, 10000)));
    distinct.insert(samples.back().begin(), samples.back().end());
  }
  EXPECT_EQ(std::ssize(distinct), 40000);
  for (std::size_t i = 1; i < samples.size(); ++i) {
    EXPECT_LT(dependence_sigmas(samples[0], samples[i]), sigma_limit) << i;
  }
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
