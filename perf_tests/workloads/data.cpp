#include "workloads/data.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "workloads/lattice.hpp"

namespace xp_perf {
namespace {

Index random_rows(std::size_t count, std::size_t extent, Random& random) {
  Index index{std::vector<std::int32_t>(count), extent};
  for (std::int32_t& value : index.values) value = static_cast<std::int32_t>(random.below(extent));
  return index;
}

Index shuffled(Index index, Random& random) {
  for (std::size_t left = index.size(); left > 1; --left) {
    std::swap(index.values[left - 1], index.values[random.below(left)]);
  }
  return index;
}

Index with_hot_atom(Index index, Random& random) {
  for (std::int32_t& value : index.values) {
    if (random.uniform() < 0.9) value = static_cast<std::int32_t>(index.extent / 3);
  }
  return index;
}

template <class NextLength>
Index sorted_runs(std::size_t count, const NextLength& next_length) {
  Index index;
  while (index.size() < count) {
    const std::size_t length = std::min<std::size_t>(next_length(), count - index.size());
    index.values.insert(index.values.end(), length, static_cast<std::int32_t>(index.extent));
    ++index.extent;
  }
  return index;
}

Index power_law_runs(std::size_t count, Random& random) {
  const double longest = static_cast<double>(count) / 16;
  return sorted_runs(count, [&] {
    const double pareto = 4 * std::pow(1 - random.uniform(), -1 / 1.1);
    return static_cast<std::size_t>(std::min(pareto, longest));
  });
}

}  // namespace

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

Index make_index(Pattern pattern, Size size) {
  Random random(2);
  switch (pattern) {
    case Pattern::neighbours:
      return neighbour_list(size).j;
    case Pattern::centres:
      return neighbour_list(size).i;
    case Pattern::shuffled:
      return shuffled(neighbour_list(size).j, random);
    case Pattern::hot_atom:
      return with_hot_atom(neighbour_list(size).j, random);
    case Pattern::large_destination:
      return size == Size::small ? random_rows(477, 135, random)
                                 : random_rows(477'263, 135'361, random);
    case Pattern::tiny:
      return random_rows(64, 192, random);
    case Pattern::power_law_rows:
      return power_law_runs(neighbour_list(size).i.size(), random);
    case Pattern::rows_of_four:
      return sorted_runs(neighbour_list(size).i.size(), [] { return std::size_t{4}; });
  }
  throw std::logic_error("unknown index pattern");
}

std::vector<std::int32_t> row_offsets(const Index& rows) {
  std::vector<std::int32_t> offsets(rows.extent + 1, 0);
  for (std::size_t entry = 0; entry < rows.size(); ++entry) ++offsets[rows[entry] + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

std::size_t element_count(Size size) {
  return size == Size::small ? 100'003 : std::size_t{1} << 24;
}

}  // namespace xp_perf
