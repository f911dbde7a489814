#pragma once

#include <span>

namespace xp_apps {

/// Runs xp_potential, and returns its exit status. Under the name xp_deepmd it is the same, but
/// reads no labels unless it is asked to.
int run_program(const char* name, std::span<char*> arguments);

}  // namespace xp_apps
