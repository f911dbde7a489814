#include "options.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include "neighbours.hpp"

namespace lj {
namespace {

bool is_same_regular_file(const std::string& first, const std::string& second) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(first, ignored) &&
         std::filesystem::equivalent(first, second, ignored);
}

}  // namespace

std::optional<Options> parse_options(std::span<char*> arguments) {
  Options options;
  std::vector<const char*> own_arguments;
  options.kokkos_arguments.push_back(arguments.front());
  for (char* argument : arguments) {
    if (std::string_view(argument).starts_with("--kokkos-")) {
      options.kokkos_arguments.push_back(argument);
    } else {
      own_arguments.push_back(argument);
    }
  }

  std::string data_path;
  std::string forces_path;
  CLI::App app(
      "Lennard-Jones energy and forces (epsilon = sigma = 1, unshifted, periodic) with xp.",
      "xp_lj_demo");
  const CLI::Option* data_option = app.add_option(
      "FILE", data_path, "LAMMPS data file (default: an fcc lattice of 32,000 atoms)");
  app.add_option("--cutoff", options.cutoff, "Pair cutoff (default: 2.5)")->type_name("R");
  const CLI::Option* forces_option =
      app.add_option("--forces", forces_path, "Write lines 'id fx fy fz' to OUT")->type_name("OUT");
  app.footer("Flags that start with --kokkos- go to Kokkos, as in --kokkos-num-threads=4.");
  try {
    app.parse(static_cast<int>(own_arguments.size()), own_arguments.data());
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help();
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(std::string(error.what()) + " (see --help)");
  }

  check_cutoff(options.cutoff);
  if (is_same_regular_file(data_path, forces_path)) {
    throw std::runtime_error("--forces would overwrite the data file " + data_path);
  }
  if (data_option->count() > 0) options.data_path = data_path;
  if (forces_option->count() > 0) options.forces_path = forces_path;
  return options;
}

}  // namespace lj
