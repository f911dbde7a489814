// This file reduces and normalizes contiguous rows of float or double. The lanes of a vector take
// neighbouring elements of one row.

#include <cmath>

#include "simd/map_loops.hpp"
#include "simd/streams.hpp"
#include "simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/reduce.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {
namespace {

template <Function F, class V>
HWY_INLINE V join(V a, V b) {
  if constexpr (F == Function::add) return hn::Add(a, b);
  if constexpr (F == Function::multiply) return hn::Mul(a, b);
  if constexpr (F == Function::maximum) return combine_lanes<Combine::maximum>(a, b);
  if constexpr (F == Function::minimum) return combine_lanes<Combine::minimum>(a, b);
}

// This and SquaredDistance are the terms that reduce_row can apply to each element before joining.
struct AsItIs {
  template <class D, class V>
  HWY_INLINE V operator()(D /*d*/, V x) const {
    return x;
  }
};

template <class T>
struct SquaredDistance {
  T origin;
  template <class D, class V>
  HWY_INLINE V operator()(D d, V x) const {
    const V distance = hn::Sub(x, hn::Set(d, origin));
    return hn::Mul(distance, distance);
  }
};

// A long row is reduced into four vectors of partial results, which are joined as a tree. The few
// elements that are left are then joined one by one. `length` must be at least 1.
template <Function F, class T, class Term = AsItIs>
HWY_INLINE T reduce_row(const T* x, int64_t length, Term term = {}) {
  using D = hn::ScalableTag<T>;
  constexpr int width = lanes<D>;
  const D d;
  const hn::CappedTag<T, 1> one;
  auto total = term(one, hn::LoadU(one, x));
  int64_t i = 1;
  if (length >= 2 * width) {
    auto first = term(d, hn::LoadU(d, x));
    i = width;
    if (length >= 4 * width) {
      const bool fetches = streams_need_prefetch();
      auto second = term(d, hn::LoadU(d, x + width));
      auto third = term(d, hn::LoadU(d, x + 2 * width));
      auto fourth = term(d, hn::LoadU(d, x + 3 * width));
      for (i = 4 * width; i + 4 * width <= length; i += 4 * width) {
        for (int ahead = 0; fetches && ahead < 4 * width; ahead += per_cache_line<T>)
          prefetch(x + i + ahead, 2048);
        first = join<F>(first, term(d, hn::LoadU(d, x + i)));
        second = join<F>(second, term(d, hn::LoadU(d, x + i + width)));
        third = join<F>(third, term(d, hn::LoadU(d, x + i + 2 * width)));
        fourth = join<F>(fourth, term(d, hn::LoadU(d, x + i + 3 * width)));
      }
      first = join<F>(join<F>(first, second), join<F>(third, fourth));
    }
    for (; i + width <= length; i += width) first = join<F>(first, term(d, hn::LoadU(d, x + i)));
    if constexpr (F == Function::add) {
      total = hn::Set(one, hn::GetLane(hn::SumOfLanes(d, first)));
    } else {
      T parts[width];
      hn::StoreU(first, d, parts);
      total = hn::LoadU(one, parts);
      for (int lane = 1; lane < width; ++lane) total = join<F>(total, hn::LoadU(one, parts + lane));
    }
  }
  for (; i < length; ++i) total = join<F>(total, term(one, hn::LoadU(one, x + i)));
  return hn::GetLane(total);
}

// A short row is one chain of dependent steps, so several rows are done together. The order within
// a row is that of reduce_row. It returns how many rows it did.
template <Function F, class T>
int64_t reduce_short_rows(T* y, int64_t y_stride, const T* x, int64_t step, int64_t rows,
                          int64_t length) {
  constexpr int together = 8;
  using D = hn::CappedTag<T, 1>;
  const D one;
  int64_t row = 0;
  for (; row + together <= rows; row += together) {
    const T* first = x + row * step;
    hn::Vec<D> totals[together];
#pragma GCC unroll 8
    for (int r = 0; r < together; ++r) totals[r] = hn::LoadU(one, first + r * step);
    for (int64_t i = 1; i < length; ++i) {
#pragma GCC unroll 8
      for (int r = 0; r < together; ++r)
        totals[r] = join<F>(totals[r], hn::LoadU(one, first + r * step + i));
    }
#pragma GCC unroll 8
    for (int r = 0; r < together; ++r) y[(row + r) * y_stride] = hn::GetLane(totals[r]);
  }
  return row;
}

template <Function F, class T>
void reduce_rows(char* y, int64_t y_stride, const char* x, int64_t step, int64_t rows,
                 int64_t length) {
  int64_t row = 0;
  if (length < 2 * lanes<hn::ScalableTag<T>>) {
    row = reduce_short_rows<F>(reinterpret_cast<T*>(y), y_stride, reinterpret_cast<const T*>(x),
                               step, rows, length);
  }
  for (; row < rows; ++row) {
    const T* values = reinterpret_cast<const T*>(x) + row * step;
    if (streams_need_prefetch()) prefetch(values, 2048);
    reinterpret_cast<T*>(y)[row * y_stride] = reduce_row<F>(values, length);
  }
}

template <class T>
HWY_INLINE T centred_dot(const T* g, const T* x, T mean, int64_t length) {
  using D = hn::ScalableTag<T>;
  const D d;
  auto sums = hn::Zero(d);
  int64_t i = 0;
  for (; i + lanes<D> <= length; i += lanes<D>)
    sums = hn::MulAdd(hn::LoadU(d, g + i), hn::Sub(hn::LoadU(d, x + i), hn::Set(d, mean)), sums);
  T total = hn::GetLane(hn::SumOfLanes(d, sums));
  for (; i < length; ++i) total += g[i] * (x[i] - mean);
  return total;
}

// Writes the normalized rows or, if the block has the result's gradient, the gradient of x. The
// latter computes each row's mean and size again, so the forward pass need not keep them.
template <class T>
void normalize_rows(const NormalizedRows& block) {
  const auto* weight = reinterpret_cast<const T*>(block.weight);
  const auto* bias = reinterpret_cast<const T*>(block.bias);
  const int64_t length = block.length;
  const auto count = static_cast<T>(length);
  const auto eps = static_cast<T>(block.eps);
  for (int64_t row = 0; row < block.rows; ++row) {
    const T* HWY_RESTRICT x = reinterpret_cast<const T*>(block.x) + row * length;
    T* y = reinterpret_cast<T*>(block.y) + row * length;
    const T mean = block.centres ? reduce_row<Function::add>(x, length) / count : 0;
    const T squares = reduce_row<Function::add>(x, length, SquaredDistance<T>{mean});
    const T size = std::sqrt(block.centres ? squares / count + eps : squares);
    const bool is_clamped = !block.centres && size < eps;
    const T scale = 1 / (is_clamped ? eps : size);
    if (block.gradient == nullptr) {
      for (int64_t i = 0; i < length; ++i) y[i] = (x[i] - mean) * scale;
      for (int64_t i = 0; weight != nullptr && i < length; ++i) y[i] *= weight[i];
      for (int64_t i = 0; bias != nullptr && i < length; ++i) y[i] += bias[i];
      continue;
    }
    const T* g = reinterpret_cast<const T*>(block.gradient) + row * length;
    if (weight != nullptr) {
      for (int64_t i = 0; i < length; ++i) y[i] = g[i] * weight[i];
      g = y;
    }
    // The gradient of x is what is left of g without its parts along the constant and along the
    // result, scaled as the row was.
    const T level = block.centres ? reduce_row<Function::add>(g, length) / count : 0;
    const T along =
        is_clamped ? 0
                   : centred_dot(g, x, mean, length) * scale * scale / (block.centres ? count : 1);
    for (int64_t i = 0; i < length; ++i) y[i] = (g[i] - level - (x[i] - mean) * along) * scale;
  }
}

template <class T>
ReduceLoop loop_of_type(Function function) {
  if (function == Function::add) return &reduce_rows<Function::add, T>;
  if (function == Function::multiply) return &reduce_rows<Function::multiply, T>;
  return function == Function::maximum ? &reduce_rows<Function::maximum, T>
                                       : &reduce_rows<Function::minimum, T>;
}

ReduceLoop find_reduce_loop(Function function, DType dtype) {
  return dtype == float32 ? loop_of_type<float>(function) : loop_of_type<double>(function);
}

NormalizeLoop find_normalize_loop(DType dtype) {
  return dtype == float32 ? &normalize_rows<float> : &normalize_rows<double>;
}

}  // namespace
}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xp::detail::simd {

HWY_EXPORT(find_reduce_loop);
HWY_EXPORT(find_normalize_loop);

ReduceLoop vector_reduce_loop(Function function, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(find_reduce_loop)(function, dtype);
}

NormalizeLoop normalize_loop(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(find_normalize_loop)(dtype);
}

}  // namespace xp::detail::simd
#endif
