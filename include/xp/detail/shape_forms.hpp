#pragma once

// The ways to write a shape.

#include <cstddef>
#include <type_traits>

#include "xp/size.hpp"

namespace xp::detail {

/// An integer or a Size, where a template must tell one from a braced list.
template <class T>
concept Count = Integer<T> || std::is_same_v<T, Size>;

/// The shape `{}`.
struct NoAxes {};

/// A shape whose rank is known only at run time.
template <class S>
concept RunTimeShape = std::is_convertible_v<const S&, Shape>;

/// Declared by its count, so that the rank of a braced shape is deduced.
template <std::size_t Rank>
using BracedShape = Int[Rank];

template <std::size_t Rank>
Shape to_shape(const BracedShape<Rank>& extents) {
  static_assert(Rank <= max_rank, "xp: a shape may have 8 axes at most");
  Shape shape;
  for (const Int extent : extents) shape.push_back(extent);
  return shape;
}
inline Shape to_shape(NoAxes /*none*/) { return {}; }
template <RunTimeShape S>
Shape to_shape(const S& shape) {
  return shape;
}

}  // namespace xp::detail
