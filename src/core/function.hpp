#pragma once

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
  X(exp_of_difference, 2, real_floating, same, costly) \
  X(divide_or_zero, 2, real_floating, same, cheap)     \
  X(relu_backward, 2, real_floating, same, cheap)      \
  X(tanh_backward, 2, real_floating, same, cheap)      \
  X(sigmoid_backward, 2, real_floating, same, costly)  \
  X(silu_backward, 2, real_floating, same, costly)     \
  X(gelu_backward, 2, real_floating, same, costly)     \
  X(gelu_tanh_backward, 2, real_floating, same, costly)

#define XP_NAME(name, ...) name,
enum class Function : std::uint8_t { XP_ALL_FUNCTIONS(XP_NAME) };
#undef XP_NAME

/// The floating domains convert bools and integers, and the logical one converts everything.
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
enum class ResultKind : std::uint8_t { same, truth, real };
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
constexpr int arity(Function function) { return traits(function).arity; }

/// Whether the function computes in this dtype.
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

constexpr DType input_dtype(Function function, int input, DType dtype) {
  return function == Function::where && input == 0 ? bool_ : dtype;
}

/// gelu_tanh(x) = x sigmoid(x (gelu_slope + gelu_cubic x^2))
inline constexpr double gelu_slope = 1.59576912160573071;  // sqrt(8 / pi)
inline constexpr double gelu_cubic = gelu_slope * 0.044715;
inline constexpr double normal_peak = 0.398942280401432678;  // 1 / sqrt(2 pi)

// For templates that device code uses, where a host function cannot be called.
template <Function F>
inline constexpr int arity_of = arity(F);
template <Function F>
inline constexpr KernelKind kernel_of = traits(F).kernel;

}  // namespace xp::detail
