#pragma once

// Shapes, strides and the memory that they cover. Nothing here touches an element.

#include <bitset>
#include <cstdint>

#include "xp/axes.hpp"
#include "xp/detail/ops.hpp"

namespace xp::detail {

using std::int64_t;

constexpr int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

/// An axis in [0, rank); a negative one counts from the end.
int resolve_axis(const char* call, const char* argument, int64_t axis, int rank);

/// The bytes of a dense array; a ValueError for a negative extent or an overflow.
int64_t checked_bytes(const char* call, const Shape& shape, DType dtype);

Strides dense_strides(const Shape& shape, Order order = Order::row_major);
bool is_dense(const Array& array, Order order = Order::row_major);
/// Column-major if the array's first axis moves faster than its last, else row-major.
Order order_of(const Array& array);

/// The axes [begin, end) of a shape.
Shape slice_axes(const Shape& shape, int begin, int end);
Shape with_extent(Shape shape, int axis, int64_t extent);
Shape joined(Shape front, const Shape& back);
/// Returns the number of elements, and throws a ValueError if it overflows.
int64_t size_of(const char* call, const Shape& shape);
/// Returns the shape that both broadcast to, and throws a ShapeError if there is none.
Shape broadcast_pair(const char* call, const Shape& a, const Shape& b);

/// Returns each axis in [0, rank), in the order given, or all of them if `axes` is unset. A
/// repeated one is a ValueError.
Shape resolve_axes(const char* call, const char* argument, const Axes& axes, int rank);
using AxisSet = std::bitset<max_rank>;
AxisSet axis_set(const Shape& resolved);

/// The same memory and owner under another shape, `offset` elements further on.
Array restride(const Array& array, const Shape& shape, const Strides& strides, int64_t offset = 0);
Array read_only(const Array& array);
/// Entries [begin, begin + count) along `axis`.
Array narrow(const Array& array, int axis, int64_t begin, int64_t count);
/// Entry 0 along the first axis, without that axis.
Array first_slice(const Array& array);
/// An array over the leading axes of `shape`, repeated along the others.
Array spread_leading(const Array& leading, const Shape& shape);
/// By the standard's rule.
bool broadcasts_to(const Shape& from, const Shape& to);
Array stretch_to(const Array& array, const Shape& shape);
/// A rank-1 array laid along `axis` of `shape`, and repeated along the others.
Array along_axis(const Array& vector, const Shape& shape, int axis);
/// Entry 0 along `axis`, repeated `count` times.
Array spread_along(const Array& array, int axis, int64_t count);
/// Without the repeats along axes of stride 0.
Array without_repeats(const Array& array);

/// The lowest and highest element offsets of an array that is not empty.
struct Span {
  int64_t first = 0;
  int64_t last = 0;
  int64_t size() const { return last - first + 1; }
};
Span span_of(const Shape& shape, const Strides& strides);
/// The same for a caller's strides, which may be wrong or overflow. An empty shape has size 0.
Span checked_span(const char* call, const Shape& shape, const Strides& strides, DType dtype);

/// Conservative: true whenever the address ranges meet.
bool may_overlap(const Array& a, const Array& b);
/// Whether both name the same elements in the same order.
bool same_elements(const Array& a, const Array& b);
bool overlaps_itself(const Array& array);

inline char* bytes_of(const Array& array) { return static_cast<char*>(array.data()); }

template <class T>
T* data_of(const Array& array) {
  return static_cast<T*>(array.data());
}

}  // namespace xp::detail
