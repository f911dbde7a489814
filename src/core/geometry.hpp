#pragma once

// Shapes, strides and the memory that they cover. Nothing here touches an element.

#include <bitset>
#include <cstdint>
#include <string_view>

#include "core/extent.hpp"
#include "xp/axes.hpp"
#include "xp/detail/ops.hpp"

namespace xp::detail {

using std::int64_t;

constexpr int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

/// Returns an axis in [0, rank), where a negative one counts from the end.
int resolve_axis(const char* call, const char* argument, int64_t axis, int rank);

/// Returns the bytes of a dense array, and throws a ValueError for a negative extent or an
/// overflow.
int64_t checked_bytes(const char* call, const Shape& shape, DType dtype);

Strides dense_strides(const Shape& shape, Order order = Order::row_major);
bool is_dense(const Array& array, Order order = Order::row_major);
/// An array counts as column-major if its first axis moves faster than its last.
Order order_of(const Array& array);

/// Returns the axes [begin, end) of a shape.
Shape slice_axes(const Shape& shape, int begin, int end);
Shape with_extent(Shape shape, int axis, Extent extent);
Shape joined(Shape front, const Shape& back);
bool is_symbolic(const Shape& shape);
/// Returns whether an extent is known to be 0.
bool is_empty(const Shape& shape);
/// Returns the number of elements, which is symbolic if an extent is. It throws a ValueError for a
/// negative extent, or if that many elements of `dtype` are sure to overflow.
int64_t size_of(const char* call, const Shape& shape, DType dtype = bool_);
/// Returns the shape that both broadcast to, and throws a ShapeError if there is none.
Shape broadcast_pair(const char* call, const Shape& a, const Shape& b);

/// Returns each axis in [0, rank), in the order given, or all of them if `axes` is unset. A
/// repeated one is a ValueError.
Shape resolve_axes(const char* call, const char* argument, const Axes& axes, int rank);
using AxisSet = std::bitset<max_rank>;
AxisSet axis_set(const Shape& resolved);

// The functions from here on give kernels other arrangements of memory. They are not primitives,
// so public functions and gradient rules use the views of primitives/views.hpp instead.

/// Shows the same memory under another shape, `offset` elements further on.
Array restride(const Array& array, const Shape& shape, const Strides& strides, int64_t offset = 0);
Array read_only(const Array& array);
/// Shows the entries [begin, begin + count) along `axis`.
Array narrow(const Array& array, int axis, int64_t begin, int64_t count);
/// Shows entry 0 along the first axis, without that axis.
Array first_slice(const Array& array);
/// Repeats an array over the leading axes of `shape` along the others.
Array spread_leading(const Array& leading, const Shape& shape);
/// This follows the standard's rule of broadcasting.
bool broadcasts_to(const Shape& from, const Shape& to);
Array stretch_to(const Array& array, const Shape& shape);
/// Lays a vector along `axis` of `shape`, and repeats it along the others.
Array along_axis(const Array& vector, const Shape& shape, int axis);
/// Repeats entry 0 along `axis` as `count` entries.
Array spread_along(const Array& array, int axis, int64_t count);
/// Drops the repeats along axes of stride 0.
Array without_repeats(const Array& array);

/// These are the lowest and highest element offsets of an array that is not empty.
struct Span {
  int64_t first = 0;
  int64_t last = 0;
  int64_t size() const { return last - first + 1; }
};
Span span_of(const Shape& shape, const Strides& strides);
/// Checks a caller's strides, which may be wrong or overflow. An empty shape has a span of size 0.
Span checked_span(const char* call, const Shape& shape, const Strides& strides, DType dtype);

/// This is true whenever the address ranges meet, even if the elements interleave.
bool may_overlap(const Array& a, const Array& b);
/// Whether the strides agree along every axis that has more than one entry.
bool same_steps(const Shape& shape, const Strides& a, const Strides& b);
/// Whether both name the same elements in the same order.
bool same_elements(const Array& a, const Array& b);
bool overlaps_itself(const Array& array);

inline char* bytes_of(const Array& array) { return static_cast<char*>(array.data()); }

/// Returns all the bytes of a dense array on the host.
inline std::string_view bytes_in(const Array& dense) {
  return {bytes_of(dense), static_cast<std::size_t>(dense.size() * itemsize(dense.dtype()))};
}

template <class T>
T* data_of(const Array& array) {
  return static_cast<T*>(array.data());
}

}  // namespace xp::detail
