// Element-wise functions.

#include <algorithm>

#include "simd/loops.hpp"
#include "simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/map.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {
namespace {

template <Function F, class D, class V = hn::Vec<D>>
HWY_INLINE V apply(D d, V a, [[maybe_unused]] V b) {
  if constexpr (F == Function::sigmoid) {
    const V one = hn::Set(d, 1);
    const V small = exp_nonpositive(d, hn::Neg(hn::Abs(a)));
    return hn::Div(hn::IfThenElse(hn::Lt(a, hn::Zero(d)), small, one), hn::Add(one, small));
  } else if constexpr (F == Function::exp_of_difference) {
    return exp_nonpositive(d, hn::Sub(a, b));
  } else {
    return hn::IfThenZeroElse(hn::Eq(b, hn::Zero(d)), hn::Div(a, b));
  }
}

template <Function F, class T>
void map_run(char* y_bytes, const char* a_bytes, const char* b_bytes, int64_t count) {
  using D = hn::ScalableTag<T>;
  const D d;
  auto* y = reinterpret_cast<T*>(y_bytes);
  const auto* a = reinterpret_cast<const T*>(a_bytes);
  const auto* b = arity(F) == 2 ? reinterpret_cast<const T*>(b_bytes) : a;
  int64_t i = 0;
  for (; i + lanes<D> <= count; i += lanes<D>) {
    prefetch(a + i, 2048);
    prefetch(y + i, 2048);
    hn::StoreU(apply<F>(d, hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, y + i);
  }
  if (i == count) return;
  // The tail takes the same instructions, so a result never depends on its position.
  T tail_a[lanes<D>] = {};
  T tail_b[lanes<D>] = {};
  std::copy(a + i, a + count, tail_a);
  std::copy(b + i, b + count, tail_b);
  hn::StoreU(apply<F>(d, hn::LoadU(d, tail_a), hn::LoadU(d, tail_b)), d, tail_a);
  std::copy_n(tail_a, count - i, y + i);
}

template <class T>
MapLoop loop_of_type(Function function) {
  switch (function) {
    case Function::sigmoid:
      return &map_run<Function::sigmoid, T>;
    case Function::exp_of_difference:
      return &map_run<Function::exp_of_difference, T>;
    default:
      return &map_run<Function::divide_or_zero, T>;
  }
}

MapLoop find_map_loop(Function function, DType dtype) {
  return dtype == float32 ? loop_of_type<float>(function) : loop_of_type<double>(function);
}

}  // namespace
}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xp::detail::simd {

HWY_EXPORT(find_map_loop);

MapLoop map_loop(Function function, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(find_map_loop)(function, dtype);
}

}  // namespace xp::detail::simd
#endif
