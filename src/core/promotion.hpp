#pragma once

// This header decides the dtype of a result from the dtypes of its operands.

#include <optional>

#include "xp/dtype_functions.hpp"

namespace xp::detail {

/// Returns the smallest dtype that holds both. Where none does, it returns float64, or complex128
/// if either is complex.
DType promote(DType a, DType b);

/// Accumulates the result dtype of several operands. Arrays promote each other, but a number
/// changes the result only if it is of a higher kind. At least one operand must be included before
/// `dtype` is called.
class Promotion {
 public:
  void include(const DTypeLike& operand);
  DType dtype() const;

 private:
  std::optional<DType> of_arrays_;
  std::optional<DType> of_numbers_;
};

/// Returns the dtype for a function of real or complex numbers, in which bools and integers become
/// the default float.
DType at_least_float(DType dtype);

}  // namespace xp::detail
