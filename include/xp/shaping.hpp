#pragma once

// The manipulation functions of the Array API standard, with tril, triu and meshgrid. They take
// Views or Arrays and return Arrays. A negative axis counts from the end, and one that does not
// exist is an AxisError. A result of more than 8 axes is a ShapeError.

#include <concepts>
#include <optional>
#include <string_view>
#include <vector>

#include "xp/array_or_scalar.hpp"
#include "xp/axes.hpp"
#include "xp/options.hpp"

namespace xp {

/// The options of flip and roll, each of which says what an unset `axis` means.
struct AxesOption {
  Axes axis = {};
};

/// The options of concat.
struct ConcatOptions {
  /// Names the axis to join along. std::nullopt flattens the arrays first.
  std::optional<Int> axis = 0;
};

/// The options of repeat.
struct RepeatOptions {
  /// Names the axis to repeat along. Unset, `x` is flattened first.
  std::optional<Int> axis = std::nullopt;
};

/// The options of meshgrid.
struct MeshgridOptions {
  /// Pass "ij" to give each array an axis in order, or "xy" to exchange the first two axes.
  std::string_view indexing = "xy";
};

/// The options of tril and triu.
struct TriangleOptions {
  /// Selects the diagonal, which lies above the main one if this is positive.
  Int k = 0;
};

// The functions from here to unstack run no kernel. The arrays that they return share their
// source's memory.

/// Returns the shape that all of `shapes` broadcast to. Throws a ShapeError if there is none, and a
/// ValueError for a negative extent.
Shape broadcast_shapes(const std::vector<Shape>& shapes);

/// Returns the broadcast shape of shapes that are passed one by one.
template <std::same_as<Shape>... Shapes>
Shape broadcast_shapes(const Shapes&... shapes) {
  return xp::broadcast_shapes(std::vector<Shape>{shapes...});
}

/// Returns `x` stretched to `shape`. A result that repeats elements cannot be written. Throws a
/// ShapeError if `x` does not broadcast to `shape`.
Array broadcast_to(const Array& x, const Shape& shape);

/// Returns each array stretched to the shape that they all broadcast to. Throws a ShapeError if
/// there is none.
std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays);

/// Broadcasts arrays that are passed one by one.
template <std::convertible_to<Array>... Arrays>
std::vector<Array> broadcast_arrays(const Arrays&... arrays) {
  return xp::broadcast_arrays(std::vector<Array>{Array(arrays)...});
}

/// Returns `x` with a new axis of extent 1 at each position of the result that `axis` names. Throws
/// a ValueError if `axis` is unset or repeats a position.
Array expand_dims(const Array& x, const Axes& axis);

/// Returns `x` without the axes that `axis` names. Throws a ShapeError unless each has extent 1,
/// and a ValueError if `axis` is unset or repeats one.
Array squeeze(const Array& x, const Axes& axis);

/// Returns `x` reversed along `.axis`, or along every axis if that is unset. The strides change
/// sign, and as_view refuses negative ones. A repeated axis is a ValueError.
Array flip(const Array& x, const AxesOption& options = {});

/// Returns `x` with the axes `source` moved to the positions `destination`; the others keep their
/// order. Throws a ShapeError if the two differ in length, and a ValueError if either is unset or
/// repeats an axis.
Array moveaxis(const Array& x, const Axes& source, const Axes& destination);

/// Returns the array whose axis k is axis `axes[k]` of `x`. Throws a ShapeError unless `axes` has
/// an entry for each axis, and a ValueError if it repeats one.
Array permute_dims(const Array& x, const Shape& axes);

/// Returns the slices of `x` along `.axis`, each without that axis.
std::vector<Array> unstack(const Array& x, const AxisOption<0>& options = {});

/// Returns the elements of `x`, in row-major order, under `shape`. One extent may be -1, and is
/// then inferred. Shares memory where the strides allow, and otherwise copies. Throws a ShapeError
/// if the sizes disagree, and a ValueError if `.copy = false` but a copy is needed.
Array reshape(const Array& x, const Shape& shape, const CopyOptions& options = {});

// The functions from here on copy.

/// Returns the arrays joined along `.axis`, in their promoted dtype. Throws a ShapeError unless
/// they agree on every other axis, and a ValueError if there are none.
Array concat(const std::vector<Array>& arrays, const ConcatOptions& options = {});

/// Returns the arrays joined along a new axis at `.axis`, in their promoted dtype. Throws a
/// ShapeError unless they have one shape, and a ValueError if there are none.
Array stack(const std::vector<Array>& arrays, const AxisOption<0>& options = {});

/// Returns `x` with each entry along `.axis` repeated in place. `repeats` is one count, or an array
/// that broadcasts to one for each entry, which fences. Throws a TypeError unless the counts are
/// integers, a ValueError if one is negative, and a ShapeError if they do not broadcast.
Array repeat(const Array& x, const ArrayOrScalar& repeats, const RepeatOptions& options = {});

/// Returns `x` with its entries moved `shift` places along `.axis`, wrapping round at the end.
/// Without an axis they move in row-major order. Throws a ShapeError unless there is one shift, or
/// one for each named axis.
Array roll(const Array& x, const Axes& shift, const AxesOption& options = {});

/// Returns `x` repeated as a whole, `repetitions[k]` times along axis k. The shorter of
/// `repetitions` and the shape of `x` is padded with ones in front. A negative count is a
/// ValueError.
Array tile(const Array& x, const Shape& repetitions);

/// Returns `x` with zeros above diagonal `.k` of its last two axes. Below rank 2 it throws a
/// ShapeError.
Array tril(const Array& x, const TriangleOptions& options = {});

/// Returns `x` with zeros below diagonal `.k` of its last two axes. Below rank 2 it throws a
/// ShapeError.
Array triu(const Array& x, const TriangleOptions& options = {});

/// Returns a grid of coordinates for each of the arrays, in that array's dtype. Throws a ShapeError
/// unless each has rank 1, and a ValueError for an unknown `.indexing`.
std::vector<Array> meshgrid(const std::vector<Array>& arrays, const MeshgridOptions& options = {});

/// Returns the "xy" grids of arrays that are passed one by one.
template <std::convertible_to<Array>... Arrays>
std::vector<Array> meshgrid(const Arrays&... arrays) {
  return xp::meshgrid(std::vector<Array>{Array(arrays)...});
}

}  // namespace xp
