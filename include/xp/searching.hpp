#pragma once

// The searching, sorting and set functions of the Array API standard. They take Views or Arrays and
// return Arrays. Indices and counts are int64. NaN sorts after every number, and -0 equals +0.
//
// Only nonzero, isin and the unique functions take complex arrays; the others throw a TypeError. An
// axis that does not exist is an AxisError.

#include <optional>
#include <string_view>
#include <vector>

#include "xp/array_or_scalar.hpp"

namespace xp {

/// The options of argmax and argmin.
struct ArgOptions {
  /// Names the axis to search along. Unset, the result is a position in row-major order.
  std::optional<Int> axis = std::nullopt;
  /// Keeps the searched axes, with extent 1.
  bool keepdims = false;
};

/// The options of sort and argsort.
struct SortOptions {
  Int axis = -1;
  bool descending = false;
  /// Every sort is stable, whatever this says.
  bool stable = true;
};

/// The options of searchsorted.
struct SearchOptions {
  /// Pass "left" for the place before any equal elements, or "right" for the place after them.
  std::string_view side = "left";
  /// Takes the indices that sort an unsorted `x1`, as from argsort. Checking them fences.
  std::optional<Array> sorter = std::nullopt;
};

/// The options of isin.
struct IsinOptions {
  /// Negates the result.
  bool invert = false;
};

/// Returns the index of the largest element along `.axis`: the first of equal values, and the first
/// NaN if there is one. Over no elements it throws a ValueError.
Array argmax(const Array& x, const ArgOptions& options = {});

/// Returns the index of the smallest element along `.axis`: the first of equal values, and the
/// first NaN if there is one. Over no elements it throws a ValueError.
Array argmin(const Array& x, const ArgOptions& options = {});

/// Returns where `x` is true or not zero, as one array of coordinates for each axis, in row-major
/// order. Throws a ShapeError for rank 0. Fences.
std::vector<Array> nonzero(const Array& x);

/// Returns, for each element of `x2`, the place where inserting it keeps the ascending `x1` in
/// order. Throws a ShapeError unless `x1` has rank 1 and `.sorter` has its shape, a ValueError for
/// an unknown `.side`, and an IndexError for a `.sorter` out of range.
Array searchsorted(const Array& x1, const ArrayOrScalar& x2, const SearchOptions& options = {});

/// Returns the indices that sort `x` along `.axis`. Equal elements keep their order, in a
/// descending sort too.
Array argsort(const Array& x, const SortOptions& options = {});

/// Returns a copy of `x`, sorted along `.axis`.
Array sort(const Array& x, const SortOptions& options = {});

/// The result of unique_all. For each of the distinct `values`, `indices` has the row-major
/// position where it first occurs and `counts` how often it does. `inverse_indices` has the shape
/// of `x`, and gives each element's place in `values`.
struct UniqueAll {
  Array values;
  Array indices;
  Array inverse_indices;
  Array counts;
};

/// The result of unique_counts, whose fields mean what they do in UniqueAll.
struct UniqueCounts {
  Array values;
  Array counts;
};

/// The result of unique_inverse, whose fields mean what they do in UniqueAll.
struct UniqueInverse {
  Array values;
  Array inverse_indices;
};

/// Returns unique_values(x) with their first positions, the inverse indices and the counts. Fences.
UniqueAll unique_all(const Array& x);

/// Returns unique_values(x), and how often each occurs. Fences.
UniqueCounts unique_counts(const Array& x);

/// Returns unique_values(x), and the place of each element of `x` among them. Fences.
UniqueInverse unique_inverse(const Array& x);

/// Returns the distinct elements of `x`, with rank 1. They come sorted, complex ones by their real
/// and then their imaginary part, and each NaN is distinct. Fences.
Array unique_values(const Array& x);

/// Returns whether each element of `x1` occurs in `x2`, as bool in the shape of `x1`. One operand
/// may be a number; two are a TypeError. For two arrays of a complex promoted dtype, it fences.
Array isin(const ArrayOrScalar& x1, const ArrayOrScalar& x2, const IsinOptions& options = {});

}  // namespace xp
