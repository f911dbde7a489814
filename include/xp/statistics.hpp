#pragma once

// Reductions and scans. Each has the same bits at any thread count.

#include <optional>

#include "xp/array.hpp"
#include "xp/axes.hpp"

namespace xp {

struct ReduceOptions {
  Axes axis = {};
  bool keepdims = false;
};

struct SumOptions {
  Axes axis = {};
  /// Unset: that of `x`, but at least the default integer's width for bools and integers.
  std::optional<DType> dtype = std::nullopt;
  bool keepdims = false;
};

struct VarianceOptions {
  Axes axis = {};
  /// The divisor is the count less this.
  double correction = 0;
  bool keepdims = false;
};

struct CumulativeOptions {
  /// May be unset only at rank 1.
  std::optional<Int> axis = std::nullopt;
  std::optional<DType> dtype = std::nullopt;
  bool include_initial = false;
};

struct DiffOptions {
  Int axis = -1;
  Int n = 1;
  std::optional<Array> prepend = std::nullopt;
  std::optional<Array> append = std::nullopt;
};

Array sum(const Array& x, const SumOptions& options = {});
Array prod(const Array& x, const SumOptions& options = {});
/// NaN propagates. Over no elements, a ValueError.
Array max(const Array& x, const ReduceOptions& options = {});
Array min(const Array& x, const ReduceOptions& options = {});
Array mean(const Array& x, const ReduceOptions& options = {});
Array var(const Array& x, const VarianceOptions& options = {});
Array std(const Array& x, const VarianceOptions& options = {});
Array all(const Array& x, const ReduceOptions& options = {});
Array any(const Array& x, const ReduceOptions& options = {});
Array count_nonzero(const Array& x, const ReduceOptions& options = {});

Array cumulative_sum(const Array& x, const CumulativeOptions& options = {});
Array cumulative_prod(const Array& x, const CumulativeOptions& options = {});
Array diff(const Array& x, const DiffOptions& options = {});

}  // namespace xp
