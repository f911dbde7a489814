#pragma once

// Captures a function as a graph alone, for code that rewrites the graph before anything is
// planned.

#include "program/file.hpp"
#include "xp/program.hpp"

namespace xp::detail::program {

ArrayType type_of_input(const Input& input);
Captured traced(const CapturedFunction& function, const std::vector<Input>& inputs);

}  // namespace xp::detail::program
