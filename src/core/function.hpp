#pragma once

// This header numbers the element-wise functions and describes each one, so that a function can be
// chosen at run time. xp/detail/function_table.hpp explains the columns of the table.

#include <cstdint>

#include "xp/detail/function_table.hpp"
#include "xp/dtype.hpp"

namespace xp::detail {

// The standard's functions come first, so that they keep the numbers of StandardFunction.
#define XP_ALL_FUNCTIONS(X)                            \
  XP_DETAIL_ELEMENTWISE_FUNCTIONS(X)                   \
  X(where, 3, any, same, bits)                         \
  X(clip, 3, real_numeric, same, cheap)                \
  X(relu, 1, real_floating, same, cheap)               \
  X(sigmoid, 1, real_floating, same, costly)           \
  X(silu, 1, real_floating, same, costly)              \
  X(gelu, 1, real_floating, same, costly)              \
  X(gelu_tanh, 1, real_floating, same, costly)         \
  X(softplus, 1, real_floating, same, costly)          \
  X(erf, 1, real_floating, same, costly)               \
  X(erfc, 1, real_floating, same, costly)              \
  X(exp_of_difference, 2, real_floating, same, costly) \
  X(divide_or_zero, 2, real_floating, same, cheap)     \
  X(relu_backward, 2, real_floating, same, cheap)      \
  X(tanh_backward, 2, real_floating, same, cheap)      \
  X(sigmoid_backward, 2, real_floating, same, costly)  \
  X(silu_backward, 2, real_floating, same, costly)     \
  X(silu_curvature, 2, real_floating, same, costly)    \
  X(gelu_backward, 2, real_floating, same, costly)     \
  X(gelu_tanh_backward, 2, real_floating, same, costly)

#define XP_NAME(name, ...) name,
enum class Function : std::uint8_t { XP_ALL_FUNCTIONS(XP_NAME) };
#undef XP_NAME

/// A domain is the set of dtypes that a function computes in; `takes` defines each. The floating
/// domains convert bools and integers, and the logical one converts everything.
enum class Domain : std::uint8_t {
  any,
  ordered,
  numeric,
  real_numeric,
  floating,
  real_floating,
  integer,
  integer_or_bool,
  logical
};
/// A result has the dtype that the function computes in, or bool, or that dtype's real part.
enum class ResultKind : std::uint8_t { same, truth, real };
/// A device compiles a kernel for each class of cost. A `bits` function is cheap, and also ignores
/// an integer's sign.
enum class KernelKind : std::uint8_t { bits, cheap, division, costly };

struct FunctionTraits {
  const char* name;
  int arity;
  Domain domain;
  ResultKind result;
  KernelKind kernel;
};

#define XP_TRAITS(name, arity, domain, result, kernel) \
  {"xp::" #name, arity, Domain::domain, ResultKind::result, KernelKind::kernel},
inline constexpr FunctionTraits function_traits[] = {XP_ALL_FUNCTIONS(XP_TRAITS)};
#undef XP_TRAITS

constexpr const FunctionTraits& traits(Function function) {
  return function_traits[static_cast<int>(function)];
}
/// Returns the name without its "xp::".
constexpr const char* bare_name(const FunctionTraits& function) { return function.name + 4; }
constexpr int arity(Function function) { return traits(function).arity; }

/// Returns whether the function computes in this dtype.
constexpr bool takes(Function function, DType dtype) {
  switch (traits(function).domain) {
    case Domain::ordered:
      return is_ordered(dtype);
    case Domain::numeric:
      return is_numeric(dtype);
    case Domain::real_numeric:
      return is_numeric(dtype) && is_ordered(dtype);
    case Domain::floating:
      return is_inexact(dtype);
    case Domain::real_floating:
      return is_float(dtype);
    case Domain::integer:
      return is_integer(dtype);
    case Domain::integer_or_bool:
      return !is_inexact(dtype);
    case Domain::logical:
      return is_bool(dtype);
    default:
      return true;
  }
}

constexpr DType result_dtype(Function function, DType dtype) {
  if (traits(function).result == ResultKind::same) return dtype;
  return traits(function).result == ResultKind::truth ? bool_ : real_part(dtype);
}

/// Returns the dtype in which an input is read. Only the condition of `where` differs from `dtype`.
constexpr DType input_dtype(Function function, int input, DType dtype) {
  return function == Function::where && input == 0 ? bool_ : dtype;
}

/// The first two constants define gelu_tanh(x) = x sigmoid(x (gelu_slope + gelu_cubic x^2)). The
/// last is the standard normal density at 0.
inline constexpr double gelu_slope = 1.59576912160573071;  // sqrt(8 / pi)
inline constexpr double gelu_cubic = gelu_slope * 0.044715;
inline constexpr double normal_peak = 0.398942280401432678;  // 1 / sqrt(2 pi)

// Device code cannot call the host functions above, so it reads their results from these constants.
template <Function F>
inline constexpr int arity_of = arity(F);
template <Function F>
inline constexpr KernelKind kernel_of = traits(F).kernel;

}  // namespace xp::detail
