// The random numbers have their distributions, and are independent.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <numbers>
#include <set>
#include <vector>

#include "support/arrays.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using std::uint64_t;
using xp::Generator;
using State = Generator::State;
using Sample = std::vector<double>;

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
