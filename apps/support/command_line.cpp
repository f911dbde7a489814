#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <string_view>

namespace xp_apps {

std::vector<char*> arguments_for(bool kokkos, std::span<char*> arguments) {
  std::vector<char*> chosen{arguments.front()};
  for (char* argument : arguments.subspan(1)) {
    if (std::string_view(argument).starts_with("--kokkos-") == kokkos) chosen.push_back(argument);
  }
  return chosen;
}

bool parse_or_print_help(CLI::App& app, const std::vector<char*>& arguments) {
  app.footer("Flags that start with --kokkos- go to Kokkos, as in --kokkos-num-threads=4.");
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
    return true;
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help();
    return false;
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(std::string(error.what()) + " (see --help)");
  }
}

bool is_same_regular_file(const std::string& first, const std::string& second) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(first, ignored) &&
         std::filesystem::equivalent(first, second, ignored);
}

}  // namespace xp_apps
