#pragma once

// This header chooses the instance that a call runs on, from where its operands lie.

#include <span>
#include <vector>

#include "xp/detail/ops.hpp"

namespace xp::detail {

/// An Argument is an operand with the name that errors use for it. `array` is null if the operand
/// was not given.
struct Argument {
  const char* name;
  const Array* array;
};

std::vector<Argument> arguments_of(const char* name, const std::vector<Array>& arrays);
std::vector<const Array*> addresses_of(const std::vector<Array>& arrays);

/// Returns the innermost instance that reaches every operand, or else the default instance of the
/// side that the operands live on. Throws a TypeError if no one instance reaches them all, or if a
/// required instance does not.
Instance choose_instance(const char* call, std::span<const Argument> arguments,
                         Destination destination);

/// Refuses a dtype that the build leaves out, and elements without memory, as a default-constructed
/// View of rank 0 has.
void require_usable(const char* call, const char* argument, const Array& array);

}  // namespace xp::detail
