#include "support/random.hpp"

#include <algorithm>
#include <utility>

namespace xp_test {

int64_t Random::between(int64_t low, int64_t high) {
  const int64_t count = high - low + 1;
  return low + static_cast<int64_t>(engine_() % static_cast<std::uint64_t>(count));
}

Shape Random::shape(int rank) {
  const int64_t longest = rank <= 2 ? 19 : (rank <= 4 ? 5 : 3);
  Shape extents;
  for (int axis = 0; axis < rank; ++axis) extents.push_back(between(1, longest));
  if (rank > 0 && one_in(12)) extents[below(rank)] = 0;
  return extents;
}

Strides Random::strides(const Shape& extents) {
  if (one_in(3)) return row_major(extents);
  if (one_in(3)) return column_major(extents);
  Shape order;
  for (int axis = 0; axis < extents.size(); ++axis) {
    order.push_back(axis);
    std::swap(order[axis], order[below(axis + 1)]);
  }
  Strides result = extents;
  int64_t step = one_in(3) ? 2 : 1;
  for (const int64_t entry : order) {
    const int axis = static_cast<int>(entry);
    result[axis] = one_in(4) ? -step : step;
    step *= std::max<int64_t>(extents[axis], 1);
    if (one_in(3)) ++step;
  }
  return result;
}

DType Random::narrower(DType dtype) {
  if (one_in(2)) return dtype;
  while (true) {
    const DType candidate = pick(all_dtypes);
    if (xp::detail::widens_to(candidate, dtype)) return candidate;
  }
}

Tensor Random::whole_numbers(DType dtype, const Shape& extents) {
  const int64_t low = lowest(dtype) < 0 ? -8 : 0;
  const int64_t high = dtype == xp::bool_ ? 1 : 8;
  Tensor result(dtype, extents);
  for (int64_t i = 0; i < result.size(); ++i) {
    Number value{static_cast<long double>(between(low, high))};
    if (xp::detail::is_complex(dtype)) value.imag = static_cast<long double>(between(low, high));
    result.set(i, value);
  }
  return result;
}

Tensor Random::reals(DType dtype, const Shape& extents, double low, double high) {
  Tensor result(dtype, extents);
  for (int64_t i = 0; i < result.size(); ++i) {
    result.set_real(i, low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53);
  }
  return result;
}

Tensor Random::indices(DType dtype, const Shape& extents, int64_t extent, xp::Indices mode) {
  long double low = 0;
  if (mode == xp::Indices::wrap) low = static_cast<long double>(-extent);
  // Padding may lie below -extent too.
  if (mode == xp::Indices::skip_negative) low = static_cast<long double>(-extent - 2);
  const auto first = static_cast<int64_t>(std::max(low, lowest(dtype)));
  const auto last =
      static_cast<int64_t>(std::min(static_cast<long double>(extent - 1), highest(dtype)));
  Tensor result(dtype, extents);
  for (int64_t i = 0; i < result.size(); ++i) {
    result.set_real(i, static_cast<long double>(between(first, last)));
  }
  return result;
}

}  // namespace xp_test
