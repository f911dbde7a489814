#pragma once

// What the example programs' command lines share.

#include <span>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace lj {

/// The program's name, and then the flags that start with --kokkos-, or else all the others.
std::vector<char*> arguments_for(bool kokkos, std::span<char*> arguments);

/// False after --help. Throws at a mistake.
bool parse_or_print_help(CLI::App& app, const std::vector<char*>& arguments);

}  // namespace lj
