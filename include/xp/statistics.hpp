#pragma once

// The reductions and scans of the Array API standard. They take Views or Arrays and return a new
// Array. Each has the same bits at any thread count.
//
// A reduction's `.axis` is one axis, a list, or unset for all of them, and `.keepdims` keeps the
// reduced axes with extent 1. An axis that does not exist is an AxisError, and a repeated one a
// ValueError.

#include <optional>

#include "xp/array.hpp"
#include "xp/axes.hpp"

namespace xp {

/// The options of max, min, mean, all, any and count_nonzero.
struct ReduceOptions {
  Axes axis = {};
  bool keepdims = false;
};

/// The options of sum and prod.
struct SumOptions {
  Axes axis = {};
  /// Sets the dtype to accumulate in and return. Unset, it is that of `x`, but at least the default
  /// integer's width for bools and integers; unsigned ones stay unsigned.
  std::optional<DType> dtype = std::nullopt;
  bool keepdims = false;
};

/// The options of var and std.
struct VarianceOptions {
  Axes axis = {};
  /// The divisor is the count less this.
  double correction = 0;
  bool keepdims = false;
};

/// The options of cumulative_sum and cumulative_prod.
struct CumulativeOptions {
  /// Names the axis to scan. It may be unset only at rank 1.
  std::optional<Int> axis = std::nullopt;
  /// Sets the result's dtype, with the default of SumOptions.
  std::optional<DType> dtype = std::nullopt;
  /// Starts each line with 0 for a sum or 1 for a product, which makes it one longer.
  bool include_initial = false;
};

/// The options of diff.
struct DiffOptions {
  Int axis = -1;
  /// Says how many times to take the differences.
  Int n = 1;
  /// `prepend` and `append` are first joined to the two ends of `x` along the axis.
  std::optional<Array> prepend = std::nullopt;
  std::optional<Array> append = std::nullopt;
};

/// Returns the sum over `.axis`, which is 0 over no elements. Throws a TypeError if `.dtype` is
/// bool, or is real for a complex `x`.
Array sum(const Array& x, const SumOptions& options = {});

/// Returns the product over `.axis`, which is 1 over no elements. Throws as sum does.
Array prod(const Array& x, const SumOptions& options = {});

/// Returns the largest element over `.axis`; NaN propagates. Throws a ValueError over no elements,
/// and a TypeError for a complex `x`.
Array max(const Array& x, const ReduceOptions& options = {});

/// Returns the smallest element over `.axis`; NaN propagates. Throws as max does.
Array min(const Array& x, const ReduceOptions& options = {});

/// Returns the mean over `.axis`, which is NaN over no elements. Bools and integers give the
/// default float.
Array mean(const Array& x, const ReduceOptions& options = {});

/// Returns the variance over `.axis`, which is real for a complex `x` too. It is NaN unless the
/// count exceeds `.correction`. Bools and integers give the default float.
Array var(const Array& x, const VarianceOptions& options = {});

/// Returns the standard deviation over `.axis`: the square root of what var returns.
Array std(const Array& x, const VarianceOptions& options = {});

/// Returns whether every element over `.axis` is true or not zero. Over no elements it is true.
Array all(const Array& x, const ReduceOptions& options = {});

/// Returns whether some element over `.axis` is true or not zero. Over no elements it is false.
Array any(const Array& x, const ReduceOptions& options = {});

/// Returns how many elements over `.axis` are true or not zero, as int64.
Array count_nonzero(const Array& x, const ReduceOptions& options = {});

/// Returns the running sums along `.axis`. Throws a ShapeError for rank 0, or above rank 1 without
/// an axis, and a TypeError for a `.dtype` that sum refuses.
Array cumulative_sum(const Array& x, const CumulativeOptions& options = {});

/// Returns the running products along `.axis`. Throws as cumulative_sum does.
Array cumulative_prod(const Array& x, const CumulativeOptions& options = {});

/// Returns x[i + 1] - x[i] along `.axis`, taken `.n` times; for bools, whether neighbours differ.
/// Throws a ValueError for a negative `.n`, and a ShapeError unless `.prepend` and `.append` match
/// `x` on the other axes.
Array diff(const Array& x, const DiffOptions& options = {});

}  // namespace xp
