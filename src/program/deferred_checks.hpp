#pragma once

// Some operations look at their data to decide whether to fail, which makes a device wait. A run
// reads one flag at its end instead, so each of them has a form that cannot fail.

#include <optional>

#include "program/graph.hpp"

namespace xp::detail::program {

/// If any element of `faults` is true, the operation would have thrown, and the result is safe to
/// use but means nothing.
struct UncheckedResult {
  Array result;
  std::optional<Array> faults;
};

/// Returns nothing for a primitive that needs no other form. Indices are the Frame's own business.
std::optional<UncheckedResult> evaluated_without_waiting(const Call& call,
                                                         const Primitive& primitive,
                                                         Operands operands);

/// Whether that form of the operation can report faults.
bool may_defer_a_fault(const Operation& operation);

}  // namespace xp::detail::program
