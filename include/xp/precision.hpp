#pragma once

// The default precision, which picks the dtype of a result where nothing else names one.

#include "xp/dtype.hpp"

namespace xp {

/// Returns the bits, 32 or 64, of the float and integer dtypes that a call on this thread picks
/// where none is named.
int default_precision();

/// Returns float32 or float64, as default_precision() says.
DType default_float();

/// Returns int32 or int64, as default_precision() says.
DType default_int();

/// Sets the precision for the whole program; it is 64 until then. Any other value than 32 or 64 is
/// a ValueError.
void set_default_precision(int bits);

/// Overrides the program's precision on this thread, until the scope ends.
class PrecisionScope {
 public:
  /// Sets this thread's precision to `bits`. Any other value than 32 or 64 is a ValueError.
  explicit PrecisionScope(int bits);
  /// Restores the enclosing scope's precision, or else the program's.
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
