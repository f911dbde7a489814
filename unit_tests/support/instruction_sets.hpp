#pragma once

#include <functional>

namespace xp_test {

/// Runs `test` once under each instruction set that the processor has.
void for_each_instruction_set(const std::function<void()>& test);

}  // namespace xp_test
