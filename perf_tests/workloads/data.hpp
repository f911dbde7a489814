#pragma once

// The indices and values of the workloads, the same on every platform.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "harness/catalogue.hpp"

namespace xp_perf {

/// SplitMix64. The standard library's distributions differ between implementations.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    state_ += 0x9E3779B97F4A7C15;
    std::uint64_t mixed = (state_ ^ (state_ >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  }
  std::size_t below(std::size_t limit) { return bits() % limit; }
  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double normal();

 private:
  std::uint64_t state_;
};

template <class T>
void fill_uniform(std::span<T> values, Random& random, double half_width) {
  for (T& value : values) value = static_cast<T>((2 * random.uniform() - 1) * half_width);
}

/// Multiples of 1/256 in (-1, 1). Their sums are exact in any order, so the check can be exact too.
template <class T>
void fill_summable(std::span<T> values, Random& random) {
  for (T& value : values) {
    value = static_cast<T>(2 * static_cast<int>(random.bits() & 255) - 255) / 256;
  }
}

struct Index {
  std::vector<std::int32_t> values;
  std::size_t extent = 0;  ///< Every value is below this.

  std::size_t size() const { return values.size(); }
  std::size_t operator[](std::size_t position) const {
    return static_cast<std::size_t>(values[position]);
  }
};

enum class Pattern : std::uint8_t {
  neighbours,         ///< j of the neighbour list (i, j), which is sorted by i and then j.
  centres,            ///< i of that list.
  shuffled,           ///< j in a random order.
  hot_atom,           ///< j, with 90% of the edges sent to one atom.
  large_destination,  ///< 477,263 random rows out of 135,361.
  tiny,               ///< 64 random rows out of 192.
  power_law_rows,     ///< Sorted, as long as the list, with Pareto-distributed run lengths.
  rows_of_four,       ///< Sorted, as long as the list, in runs of 4.
};

Index make_index(Pattern pattern, Size size);

/// The CRS offsets of a sorted index.
std::vector<std::int32_t> row_offsets(const Index& rows);

/// The length of the workloads that need no graph.
std::size_t element_count(Size size);

}  // namespace xp_perf
