#include "options.hpp"

#include <CLI/CLI.hpp>
#include <cmath>
#include <stdexcept>

#include "command_line.hpp"
#include "md/structures/numbers.hpp"

namespace lj {

std::optional<Options> parse_options(std::span<char*> arguments) {
  Options options;
  options.kokkos_arguments = xp_apps::arguments_for(true, arguments);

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
  if (!xp_apps::parse_or_print_help(app, xp_apps::arguments_for(false, arguments)))
    return std::nullopt;

  if (!std::isfinite(options.cutoff) || options.cutoff <= 0) {
    throw std::runtime_error("the cutoff must be finite and greater than 0, not " +
                             xp::detail::md::format_real(options.cutoff));
  }
  if (xp_apps::is_same_regular_file(data_path, forces_path)) {
    throw std::runtime_error("--forces would overwrite the data file " + data_path);
  }
  if (data_option->count() > 0) options.data_path = data_path;
  if (forces_option->count() > 0) options.forces_path = forces_path;
  return options;
}

}  // namespace lj
