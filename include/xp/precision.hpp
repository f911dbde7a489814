#pragma once

#include "xp/dtype.hpp"

namespace xp {

/// The bits, 32 or 64, of the float and integer dtypes that a call picks where none is named.
int default_precision();
DType default_float();
DType default_int();

/// For the whole program; 64 until it is set. Any other value than 32 or 64 is a ValueError.
void set_default_precision(int bits);

/// Overrides the program's precision on this thread, until the scope ends.
class PrecisionScope {
 public:
  explicit PrecisionScope(int bits);
  ~PrecisionScope();
  PrecisionScope(const PrecisionScope&) = delete;
  PrecisionScope& operator=(const PrecisionScope&) = delete;

 private:
  int outer_bits_;
};

namespace detail {
/// The default dtype for a bool, an integer, a float or a complex number.
DType default_of_kind(DType kind);
}  // namespace detail
}  // namespace xp
