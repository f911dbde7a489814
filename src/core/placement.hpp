#pragma once

// Which instance a call runs on.

#include <span>

#include "xp/detail/ops.hpp"

namespace xp::detail {

/// An operand, under the name that errors use. A null one was not given.
struct Argument {
  const char* name;
  const Array* array;
};

/// The innermost instance that reaches every operand, or else the default one of the side that the
/// operands live on. Operands that no one instance reaches are a TypeError.
Instance choose_instance(const char* call, std::span<const Argument> arguments,
                         Destination destination);

/// Refuses a dtype that the build leaves out, and elements without memory, as a default-constructed
/// View of rank 0 has.
void require_usable(const char* call, const char* argument, const Array& array);

}  // namespace xp::detail
