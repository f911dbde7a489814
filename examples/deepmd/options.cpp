#include "options.hpp"

#include <CLI/CLI.hpp>
#include <tuple>

#include "command_line.hpp"

namespace deepmd {

std::optional<Options> parse_options(const std::vector<char*>& arguments) {
  Options options;
  const CLI::Range positive(1, 1 << 30);
  CLI::App app(
      "Energies, forces and virials of a DeePMD model (se_e2_a or DPA-1), in eV and Angstrom.",
      "xp_deepmd");
  app.add_option("MODEL", options.model, "The YAML that 'dp convert-backend' writes")->required();
  app.add_option("INPUT", options.input, "A LAMMPS data file, or a folder of DeePMD's .npy frames")
      ->required();
  app.add_option("--output", options.output,
                 "Write energy, atom_energy, force, virial and atom_virial .npy files here")
      ->type_name("DIR");
  app.add_option("--types", options.types,
                 "The element of each atom type, as in O,H (default: what the input's labels, "
                 "comments or masses say, else the model's order)")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--atom-style", options.atom_style,
                 "The data file's atom style (default: what the file says or shows)")
      ->check(CLI::IsMember({"atomic", "charge", "molecular", "bond", "angle", "full"}));
  app.add_option("--backend", options.backend,
                 "The back end of DeePMD-kit whose results are wanted (default: the one that wrote "
                 "the model)")
      ->check(CLI::IsMember({"pt", "pt_expt", "tf"}));
  // A tuple, because nvcc cannot choose among CLI11's conversions to a std::array.
  std::tuple repeat(1, 1, 1);
  app.add_option("--repeat", repeat, "Copies of the box along its three edges")
      ->check(positive)
      ->type_name("NX NY NZ");
  app.add_flag("--float32", options.float32, "Run the networks in float32");
  app.add_option("--frames", options.frames, "Stop after N frames")
      ->check(positive)
      ->type_name("N");
  app.add_option("--time", options.timed_runs,
                 "Evaluate the first frame N more times, and print the median time")
      ->check(positive)
      ->type_name("N");
  if (!lj::parse_or_print_help(app, arguments)) return std::nullopt;
  std::tie(options.repeat[0], options.repeat[1], options.repeat[2]) = repeat;
  return options;
}

}  // namespace deepmd
