#pragma once

#include <optional>

#include "xp/dtype_functions.hpp"

namespace xp::detail {

/// The smallest dtype that holds both, or float64 where none does.
DType promote(DType a, DType b);

/// Arrays promote each other. A number changes the result only if it is of a higher kind.
class Promotion {
 public:
  void include(const DTypeLike& operand);
  DType dtype() const;

 private:
  std::optional<DType> of_arrays_;
  std::optional<DType> of_numbers_;
};

/// For functions of real or complex numbers: bools and integers become the default float.
DType at_least_float(DType dtype);

}  // namespace xp::detail
