// This file picks the points of a block that lie near a centre, a vector of them at a time.

#include "simd/loops.hpp"
#include "simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/near_points.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {
namespace {

NearPoints near_points(const PointBlock& points, const float* centre, float inner, float outer,
                       int32_t* found) {
  using D = hn::CappedTag<float, PointBlock::padding>;
  const D d;
  const hn::RebindToSigned<D> integers;
  const auto x = hn::Set(d, centre[0]);
  const auto y = hn::Set(d, centre[1]);
  const auto z = hn::Set(d, centre[2]);
  auto numbers = hn::Iota(integers, 0);
  std::size_t near = 0;
  std::size_t nearest = 0;
  for (int first = 0, count = points.count; first < count; first += lanes<D>) {
    const auto dx = hn::Sub(hn::Load(d, points.coordinates[0] + first), x);
    const auto dy = hn::Sub(hn::Load(d, points.coordinates[1] + first), y);
    const auto dz = hn::Sub(hn::Load(d, points.coordinates[2] + first), z);
    const auto squared = hn::MulAdd(dx, dx, hn::MulAdd(dy, dy, hn::Mul(dz, dz)));
    const auto is_near = hn::Lt(squared, hn::Set(d, outer));
    // Compressing straight into memory is a hundred times as slow on some AMD processors.
    if (found != nullptr)
      hn::StoreU(hn::Compress(numbers, hn::RebindMask(integers, is_near)), integers, found + near);
    near += hn::CountTrue(d, is_near);
    nearest += hn::CountTrue(d, hn::Lt(squared, hn::Set(d, inner)));
    numbers = hn::Add(numbers, hn::Set(integers, lanes<D>));
  }
  return {static_cast<int>(near), static_cast<int>(nearest)};
}

NearLoop chosen_near_loop() { return &near_points; }

}  // namespace
}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xp::detail::simd {

HWY_EXPORT(chosen_near_loop);

NearLoop near_loop() { return HWY_DYNAMIC_DISPATCH(chosen_near_loop)(); }

}  // namespace xp::detail::simd
#endif
