#pragma once

// The linear algebra of the Array API standard, and part of its `linalg` extension. The functions
// take Views or Arrays and return Arrays. Where they work on matrices, those are the last two axes;
// leading axes are batches, and broadcast.

#include <string_view>
#include <vector>

#include <optional>

#include "xp/array.hpp"
#include "xp/axes.hpp"

namespace xp {

/// Names the axes that tensordot sums over: a count of trailing and leading axes, or a list of axes
/// for each operand.
struct ContractedAxes {
  /// Pairs the last `number` axes of x1 with the first `number` axes of x2.
  template <detail::Integer T>
  ContractedAxes(T number) : count(number) {}
  /// Pairs axis `of_x1[k]` of x1 with axis `of_x2[k]` of x2.
  ContractedAxes(const Shape& of_x1, const Shape& of_x2) : first(of_x1), second(of_x2) {}

  /// This is unset when the lists `first` and `second` name the axes.
  std::optional<Int> count;
  Shape first;
  Shape second;
};

/// The options of tensordot.
struct TensordotOptions {
  ContractedAxes axes = 2;
};

/// Returns the row-major matrix product, in the promoted dtype. A rank-1 operand is a vector, and
/// gives the result no axis. Throws a ShapeError for rank 0, inner extents that differ or batches
/// that do not broadcast, and a TypeError if both operands hold bool.
Array matmul(const Array& x1, const Array& x2);

/// Returns `x` with its last two axes exchanged, sharing its memory. Below rank 2 it throws a
/// ShapeError.
Array matrix_transpose(const Array& x);

/// Returns the sums of products over `.axes`. The result has the other axes of `x1`, then those of
/// `x2`. Throws a ShapeError unless the contracted axes exist and agree in number and extent, a
/// ValueError if a list repeats an axis, and a TypeError if both operands hold bool.
Array tensordot(const Array& x1, const Array& x2, const TensordotOptions& options = {});

/// Sums products as NumPy's einsum does, as in `einsum("ij,jk->ik", {a, b})`, in the order that
/// needs the least arithmetic. Throws a ValueError for bad subscripts or more than 12 operands, a
/// ShapeError if the subscripts do not fit the shapes, and a TypeError if all operands hold bool.
Array einsum(std::string_view subscripts, const std::vector<Array>& operands);

/// Returns the dot products of the vectors along `.axis`, conjugating `x1`; the other axes
/// broadcast. Throws a ShapeError if the vectors differ in length, and a TypeError if both operands
/// hold bool.
Array vecdot(const Array& x1, const Array& x2, const AxisOption<-1>& options = {});

namespace linalg {

using xp::matmul;
using xp::matrix_transpose;
using xp::tensordot;
using xp::vecdot;

/// The options of vector_norm.
struct NormOptions {
  /// Names the axes that make up each vector. Unset, it means all of them.
  Axes axis = {};
  /// Keeps the reduced axes, with extent 1.
  bool keepdims = false;
  /// Sets the order of the norm: 0 counts the elements that are not zero, inf takes the largest
  /// magnitude, and -inf the smallest.
  double ord = 2;
};

/// The options of diagonal.
struct DiagonalOptions {
  /// Selects the diagonal, which lies above the main one if this is positive.
  Int offset = 0;
};

/// The options of trace. `offset` selects the diagonal as in DiagonalOptions, and `dtype` that of
/// the result as in SumOptions.
struct TraceOptions {
  Int offset = 0;
  std::optional<DType> dtype = std::nullopt;
};

/// Returns sum(abs(x)^ord)^(1 / ord) over `.axis`, in a real floating dtype. Nothing is rescaled,
/// so the powers can overflow. Throws a ValueError if `.ord` is NaN, or is -inf over no elements.
Array vector_norm(const Array& x, const NormOptions& options = {});

/// Returns the cross products of the vectors along `.axis`; the other axes broadcast. Throws a
/// ShapeError unless the vectors have length 3.
Array cross(const Array& x1, const Array& x2, const AxisOption<-1>& options = {});

/// Returns the matrix of x1[i] * x2[j]. Throws a ShapeError unless both operands have rank 1.
Array outer(const Array& x1, const Array& x2);

/// Returns diagonal `.offset` of each matrix as the last axis, sharing the memory of `x`. Below
/// rank 2 it throws a ShapeError.
Array diagonal(const Array& x, const DiagonalOptions& options = {});

/// Returns the sum of diagonal `.offset` of each matrix, in the dtype that xp::sum would give.
/// Below rank 2 it throws a ShapeError.
Array trace(const Array& x, const TraceOptions& options = {});

// The next three eliminate with partial pivoting, on one thread for each matrix, so they are meant
// for many small ones. Bools and integers give the default float. A matrix that is not square is
// a ShapeError.

/// Returns the determinant of each matrix of `x`.
Array det(const Array& x);

/// Returns the inverse of each matrix of `x`. A singular matrix, one with a pivot of exactly 0, is
/// a ValueError, so this fences.
Array inv(const Array& x);

/// Returns y such that matmul(x1, y) = x2. `x2` is a vector at rank 1, and otherwise holds
/// matrices; a ShapeError is thrown unless it has as many rows as `x1`. A singular matrix is a
/// ValueError, so this fences.
Array solve(const Array& x1, const Array& x2);

}  // namespace linalg
}  // namespace xp
