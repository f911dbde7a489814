// This file finds the range of a run of indices, and whether they ever fall, in one vector pass.
// Each lane compares its index with the one before it.

#include <algorithm>

#include "simd/loops.hpp"
#include "simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/summarize.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {
namespace {

template <class Index>
IndexSummary summarize_run(const Index* indices, int64_t count) {
  using D = hn::ScalableTag<Index>;
  const D d;
  if (count == 0) return {};
  auto low = hn::Set(d, indices[0]);
  auto high = low;
  auto falls = hn::FirstN(d, 0);
  int64_t i = 1;
  for (; i + lanes<D> <= count; i += lanes<D>) {
    prefetch(indices + i, 2048);
    const auto next = hn::LoadU(d, indices + i);
    low = hn::Min(low, next);
    high = hn::Max(high, next);
    falls = hn::Or(falls, hn::Lt(next, hn::LoadU(d, indices + i - 1)));
  }
  IndexSummary summary{hn::GetLane(hn::MinOfLanes(d, low)), hn::GetLane(hn::MaxOfLanes(d, high)),
                       hn::AllFalse(d, falls)};
  for (; i < count; ++i) summary.include({indices[i], indices[i], indices[i - 1] <= indices[i]});
  return summary;
}

IndexSummary summarize_indices(DType dtype, const char* indices, int64_t count) {
  return dtype == int32 ? summarize_run(reinterpret_cast<const int32_t*>(indices), count)
                        : summarize_run(reinterpret_cast<const int64_t*>(indices), count);
}

}  // namespace
}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xp::detail::simd {

HWY_EXPORT(summarize_indices);

IndexSummary summarize(DType dtype, const char* indices, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(summarize_indices)(dtype, indices, count);
}

}  // namespace xp::detail::simd
#endif
