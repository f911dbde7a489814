#pragma once

// Compares a captured function with the same function call by call.

#include <functional>
#include <string>
#include <vector>

#include "support/arrays.hpp"

namespace xp_test {

using Arrays = std::vector<Array>;
using ArraysFunction = std::function<Arrays(const Arrays&)>;

xp::Program reloaded(const xp::Program& program);
std::string listing_of(const xp::Program& program);
int occurrences(const std::string& text, const char* part);

/// The results must have the same types, and NaN and infinity in the same places. Floats may differ
/// by `ulps` of the largest finite element, or of 1 if that is larger.
testing::AssertionResult agree(const Arrays& found, const Arrays& expected, double ulps = 64);

/// Captures the function, and expects the same results from it, from the program and from the
/// program reloaded, on each set of inputs.
xp::Program expect_same_captured(const ArraysFunction& function,
                                 const std::vector<xp::Input>& types,
                                 const std::vector<Arrays>& inputs, double ulps = 64);

}  // namespace xp_test
