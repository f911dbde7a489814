#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace lj {

struct Options {
  std::optional<std::string> data_path;
  std::optional<std::string> forces_path;
  double cutoff = 2.5;
  /// The program's name and the `--kokkos-*` flags.
  std::vector<char*> kokkos_arguments;
};

/// Returns nothing after printing the help. Throws on a bad command line.
std::optional<Options> parse_options(std::span<char*> arguments);

}  // namespace lj
