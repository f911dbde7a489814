#pragma once

// Searching, sorting and sets. Indices are int64. NaN sorts after every number, and -0 equals +0.

#include <optional>
#include <string_view>
#include <vector>

#include "xp/array_or_scalar.hpp"

namespace xp {

struct ArgOptions {
  /// Unset: the position in row-major order.
  std::optional<Int> axis = std::nullopt;
  bool keepdims = false;
};

struct SortOptions {
  Int axis = -1;
  bool descending = false;
  /// Every sort is stable, whatever this says.
  bool stable = true;
};

struct SearchOptions {
  /// "left" or "right"
  std::string_view side = "left";
  std::optional<Array> sorter = std::nullopt;
};

struct IsinOptions {
  bool invert = false;
};

/// The first of equal values, and the first NaN if there is one.
Array argmax(const Array& x, const ArgOptions& options = {});
Array argmin(const Array& x, const ArgOptions& options = {});
/// One array of coordinates for each axis, in row-major order. Fences.
std::vector<Array> nonzero(const Array& x);
Array searchsorted(const Array& x1, const ArrayOrScalar& x2, const SearchOptions& options = {});

Array argsort(const Array& x, const SortOptions& options = {});
Array sort(const Array& x, const SortOptions& options = {});

struct UniqueAll {
  Array values;
  Array indices;
  Array inverse_indices;
  Array counts;
};
struct UniqueCounts {
  Array values;
  Array counts;
};
struct UniqueInverse {
  Array values;
  Array inverse_indices;
};

/// The values come sorted, and each NaN is distinct. These fence.
UniqueAll unique_all(const Array& x);
UniqueCounts unique_counts(const Array& x);
UniqueInverse unique_inverse(const Array& x);
Array unique_values(const Array& x);

Array isin(const ArrayOrScalar& x1, const ArrayOrScalar& x2, const IsinOptions& options = {});

}  // namespace xp
