// Reductions along contiguous rows of float or double.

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

// Four vectors of partial results, joined as a tree; then the few elements that are left.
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

template <Function F, class T>
void reduce_rows(char* y, int64_t y_stride, const char* x, int64_t step, int64_t rows,
                 int64_t length) {
  for (int64_t row = 0; row < rows; ++row) {
    const T* values = reinterpret_cast<const T*>(x) + row * step;
    if (streams_need_prefetch()) prefetch(values, 2048);
    reinterpret_cast<T*>(y)[row * y_stride] = reduce_row<F>(values, length);
  }
}

template <class T>
void normalize_rows(char* y_bytes, const char* x_bytes, const char* weight_bytes,
                    const char* bias_bytes, int64_t rows, int64_t length, double eps) {
  const auto* weight = reinterpret_cast<const T*>(weight_bytes);
  const auto* bias = reinterpret_cast<const T*>(bias_bytes);
  const auto count = static_cast<T>(length);
  for (int64_t row = 0; row < rows; ++row) {
    const T* HWY_RESTRICT x = reinterpret_cast<const T*>(x_bytes) + row * length;
    T* HWY_RESTRICT y = reinterpret_cast<T*>(y_bytes) + row * length;
    const T mean = reduce_row<Function::add>(x, length) / count;
    const T variance = reduce_row<Function::add>(x, length, SquaredDistance<T>{mean}) / count;
    const T scale = 1 / std::sqrt(variance + static_cast<T>(eps));
    for (int64_t i = 0; i < length; ++i) y[i] = (x[i] - mean) * scale;
    for (int64_t i = 0; weight != nullptr && i < length; ++i) y[i] *= weight[i];
    for (int64_t i = 0; bias != nullptr && i < length; ++i) y[i] += bias[i];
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
