#pragma once

// The standard's manipulation functions.

#include <concepts>
#include <optional>
#include <string_view>
#include <vector>

#include "xp/array_or_scalar.hpp"
#include "xp/axes.hpp"
#include "xp/options.hpp"

namespace xp {

struct AxesOption {
  Axes axis = {};
};

struct ConcatOptions {
  /// std::nullopt flattens the arrays first.
  std::optional<Int> axis = 0;
};

struct RepeatOptions {
  /// Unset: `x` is flattened first.
  std::optional<Int> axis = std::nullopt;
};

struct MeshgridOptions {
  /// "xy" or "ij"
  std::string_view indexing = "xy";
};

struct TriangleOptions {
  /// The diagonal: above the main one if positive.
  Int k = 0;
};

// These share their source's memory, and run no kernel.

Shape broadcast_shapes(const std::vector<Shape>& shapes);
template <std::same_as<Shape>... Shapes>
Shape broadcast_shapes(const Shapes&... shapes) {
  return xp::broadcast_shapes(std::vector<Shape>{shapes...});
}
Array broadcast_to(const Array& x, const Shape& shape);
std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays);
template <std::convertible_to<Array>... Arrays>
std::vector<Array> broadcast_arrays(const Arrays&... arrays) {
  return xp::broadcast_arrays(std::vector<Array>{Array(arrays)...});
}
Array expand_dims(const Array& x, const Axes& axis);
Array squeeze(const Array& x, const Axes& axis);
Array flip(const Array& x, const AxesOption& options = {});
Array moveaxis(const Array& x, const Axes& source, const Axes& destination);
Array permute_dims(const Array& x, const Shape& axes);
std::vector<Array> unstack(const Array& x, const AxisOption<0>& options = {});

/// One extent may be -1. Shares memory where the strides allow, and otherwise copies.
Array reshape(const Array& x, const Shape& shape, const CopyOptions& options = {});

// These copy.

Array concat(const std::vector<Array>& arrays, const ConcatOptions& options = {});
Array stack(const std::vector<Array>& arrays, const AxisOption<0>& options = {});
/// An array of repeats fences.
Array repeat(const Array& x, const ArrayOrScalar& repeats, const RepeatOptions& options = {});
Array roll(const Array& x, const Axes& shift, const AxesOption& options = {});
Array tile(const Array& x, const Shape& repetitions);
Array tril(const Array& x, const TriangleOptions& options = {});
Array triu(const Array& x, const TriangleOptions& options = {});
std::vector<Array> meshgrid(const std::vector<Array>& arrays, const MeshgridOptions& options = {});
template <std::convertible_to<Array>... Arrays>
std::vector<Array> meshgrid(const Arrays&... arrays) {
  return xp::meshgrid(std::vector<Array>{Array(arrays)...});
}

}  // namespace xp
