#pragma once

// What the programs' command lines share.

#include <span>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace xp_apps {

/// The program's name, and then the flags that start with --kokkos-, or else all the others.
std::vector<char*> arguments_for(bool kokkos, std::span<char*> arguments);

/// False after --help. Throws at a mistake.
bool parse_or_print_help(CLI::App& app, const std::vector<char*>& arguments);

/// Says whether an output would overwrite an input.
bool is_same_regular_file(const std::string& first, const std::string& second);

}  // namespace xp_apps
