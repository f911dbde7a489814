#pragma once

#include <cstdint>

namespace xp::detail {

/// The element-wise functions that have a kernel, on float and double.
enum class Function : std::uint8_t {
  sigmoid,
  exp_of_difference,  ///< exp(a - b), for a <= b
  divide_or_zero,     ///< a / b, or 0 where b is 0
};

constexpr int arity(Function function) { return function == Function::sigmoid ? 1 : 2; }

}  // namespace xp::detail
