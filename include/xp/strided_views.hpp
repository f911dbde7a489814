#pragma once

// swapaxes, as_strided and take_first_n, which share their source's memory. On a View they return a
// LayoutStride View that keeps its constness and keeps a managed source alive; on an Array they
// return an Array. No kernel runs, so an instance changes nothing.

#include "xp/detail/operand.hpp"
#include "xp/detail/shape_forms.hpp"

namespace xp {
namespace detail {

template <class X, int Rank = static_rank<X>()>
auto window_of([[maybe_unused]] const X& x, const Array& window) {
  if constexpr (AnyView<X>) {
    return alias_view<Rank>(x, window);
  } else {
    return window;
  }
}

}  // namespace detail

/// Returns `x` with two axes exchanged. A negative axis counts from the end, and one that does not
/// exist is an AxisError.
template <detail::Operand X>
auto swapaxes(const X& x, Int axis1, Int axis2) {
  static_assert(detail::has_axes<X>(), "xp::swapaxes: `x` must have rank 1 or more");
  return detail::window_of(x, detail::swapaxes(detail::borrow(x), axis1, axis2));
}

template <detail::ExecutionSpace Exec, detail::Operand X>
auto swapaxes(const Exec& /*exec*/, const X& x, Int axis1, Int axis2) {
  return xp::swapaxes(x, axis1, axis2);
}

/// Returns the memory of `x` under another shape and other strides, starting `offset` elements from
/// its first. Only a braced shape gives a View. Throws a ShapeError unless there is one stride for
/// each axis, and a ValueError unless every element lies within the span of `x`. Only an Array may
/// have negative strides; for a View they are a ValueError.
template <detail::Operand X, std::size_t Rank>
auto as_strided(const X& x, const Int (&shape)[Rank], const Strides& strides, Int offset = 0) {
  const Array window = detail::as_strided(detail::borrow(x), detail::to_shape(shape), strides,
                                          offset, detail::AnyView<X>);
  return detail::window_of<X, static_cast<int>(Rank)>(x, window);
}

/// Returns such a window as an Array, for a shape whose rank is known only at run time.
template <detail::Operand X, detail::RunTimeShape S>
Array as_strided(const X& x, const S& shape, const Strides& strides, Int offset = 0) {
  return detail::as_strided(Array(x), shape, strides, offset, false);
}

/// Returns the single element at `offset`, with rank 0, for the shape `{}`.
template <detail::Operand X>
auto as_strided(const X& x, detail::NoAxes /*shape*/, const Strides& strides, Int offset = 0) {
  return detail::window_of<X, 0>(x,
                                 detail::as_strided(detail::borrow(x), {}, strides, offset, false));
}

template <detail::ExecutionSpace Exec, detail::Operand X, std::size_t Rank>
auto as_strided(const Exec& /*exec*/, const X& x, const Int (&shape)[Rank], const Strides& strides,
                Int offset = 0) {
  return xp::as_strided(x, shape, strides, offset);
}

/// Returns the first `n` entries of `x` along `dim`. Throws an AxisError if `dim` does not exist,
/// and an IndexError unless 0 <= n <= its extent.
template <detail::Operand X>
auto take_first_n(const X& x, Int dim, Int n) {
  static_assert(detail::has_axes<X>(), "xp::take_first_n: `x` must have rank 1 or more");
  return detail::window_of(x, detail::take_first_n(detail::borrow(x), dim, n));
}

template <detail::ExecutionSpace Exec, detail::Operand X>
auto take_first_n(const Exec& /*exec*/, const X& x, Int dim, Int n) {
  return xp::take_first_n(x, dim, n);
}

}  // namespace xp
