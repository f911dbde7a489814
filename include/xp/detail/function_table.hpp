#pragma once

// The one list of the standard's element-wise functions. It makes their declarations, their
// definitions, their kernels and their tests.
//
// X(name, arity, domain, result, kernel)
//   domain  the dtypes that it takes; see Domain in src/core/function.hpp
//   result  same: the operands' promoted dtype; truth: bool; real: that dtype's real part
//   kernel  bits: cheap, and blind to an integer's sign; cheap; division; costly

#define XP_DETAIL_ELEMENTWISE_FUNCTIONS(X)          \
  X(abs, 1, numeric, real, cheap)                   \
  X(acos, 1, floating, same, costly)                \
  X(acosh, 1, floating, same, costly)               \
  X(add, 2, numeric, same, bits)                    \
  X(asin, 1, floating, same, costly)                \
  X(asinh, 1, floating, same, costly)               \
  X(atan, 1, floating, same, costly)                \
  X(atan2, 2, real_floating, same, costly)          \
  X(atanh, 1, floating, same, costly)               \
  X(bitwise_and, 2, integer_or_bool, same, bits)    \
  X(bitwise_invert, 1, integer_or_bool, same, bits) \
  X(bitwise_left_shift, 2, integer, same, bits)     \
  X(bitwise_or, 2, integer_or_bool, same, bits)     \
  X(bitwise_right_shift, 2, integer, same, cheap)   \
  X(bitwise_xor, 2, integer_or_bool, same, bits)    \
  X(ceil, 1, real_numeric, same, bits)              \
  X(conj, 1, numeric, same, bits)                   \
  X(copysign, 2, real_floating, same, cheap)        \
  X(cos, 1, floating, same, costly)                 \
  X(cosh, 1, floating, same, costly)                \
  X(divide, 2, floating, same, cheap)               \
  X(equal, 2, any, truth, bits)                     \
  X(exp, 1, floating, same, costly)                 \
  X(expm1, 1, floating, same, costly)               \
  X(floor, 1, real_numeric, same, bits)             \
  X(floor_divide, 2, real_numeric, same, division)  \
  X(greater, 2, ordered, truth, cheap)              \
  X(greater_equal, 2, ordered, truth, cheap)        \
  X(hypot, 2, real_floating, same, costly)          \
  X(imag, 1, numeric, real, bits)                   \
  X(isfinite, 1, any, truth, bits)                  \
  X(isinf, 1, any, truth, bits)                     \
  X(isnan, 1, any, truth, bits)                     \
  X(less, 2, ordered, truth, cheap)                 \
  X(less_equal, 2, ordered, truth, cheap)           \
  X(log, 1, floating, same, costly)                 \
  X(log10, 1, floating, same, costly)               \
  X(log1p, 1, floating, same, costly)               \
  X(log2, 1, floating, same, costly)                \
  X(logaddexp, 2, real_floating, same, costly)      \
  X(logical_and, 2, logical, same, cheap)           \
  X(logical_not, 1, logical, same, cheap)           \
  X(logical_or, 2, logical, same, cheap)            \
  X(logical_xor, 2, logical, same, cheap)           \
  X(maximum, 2, ordered, same, cheap)               \
  X(minimum, 2, ordered, same, cheap)               \
  X(multiply, 2, numeric, same, bits)               \
  X(negative, 1, numeric, same, bits)               \
  X(nextafter, 2, real_floating, same, costly)      \
  X(not_equal, 2, any, truth, bits)                 \
  X(positive, 1, numeric, same, bits)               \
  X(pow, 2, numeric, same, costly)                  \
  X(real, 1, numeric, real, bits)                   \
  X(reciprocal, 1, floating, same, cheap)           \
  X(remainder, 2, real_numeric, same, division)     \
  X(round, 1, numeric, same, bits)                  \
  X(sign, 1, numeric, same, cheap)                  \
  X(signbit, 1, real_floating, truth, cheap)        \
  X(sin, 1, floating, same, costly)                 \
  X(sinh, 1, floating, same, costly)                \
  X(sqrt, 1, floating, same, costly)                \
  X(square, 1, numeric, same, bits)                 \
  X(subtract, 2, numeric, same, bits)               \
  X(tan, 1, floating, same, costly)                 \
  X(tanh, 1, floating, same, costly)                \
  X(trunc, 1, real_numeric, same, bits)
