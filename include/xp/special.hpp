#pragma once

// The error functions, which screened Coulomb sums need, and which the Array API lacks.

#include "xp/array.hpp"

namespace xp {

/// Returns the error function of each element. Throws a TypeError unless `x` holds real floats.
Array erf(const Array& x);

/// Returns 1 - erf(x), with a small relative error where that is tiny too. Throws as erf does.
Array erfc(const Array& x);

}  // namespace xp
