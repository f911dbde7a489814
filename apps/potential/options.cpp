#include "options.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <tuple>

#include "command_line.hpp"

namespace xp_apps {
namespace {

template <class List>
CLI::Option* add_list(CLI::App& app, const char* name, List& list, const char* description) {
  return app.add_option(name, list, description)->delimiter(',')->allow_extra_args(false);
}

void add_model_options(CLI::App& app, Options& options) {
  app.add_option("--backend", options.backend,
                 "The back end of DeePMD-kit whose results are wanted (default: the one that wrote "
                 "the model)")
      ->check(CLI::IsMember({"pt", "pt_expt", "tf"}));
  app.add_flag("--float32", options.float32, "Run a DeePMD model's networks in float32");
  CLI::Option* tables =
      app.add_flag("--tables", options.tables,
                   "Tabulate the parts that depend only on an edge's length and types");
  app.add_option("--table-tolerance", options.table_tolerance,
                 "The tables' relative error (default: 1e-6, or 1e-5 in float32)")
      ->needs(tables)
      ->type_name("E");
  app.add_option("--table-shortest", options.table_shortest,
                 "The distance at which the tables start (default: 0.5)")
      ->needs(tables)
      ->type_name("R");
  app.add_option("--save", options.save,
                 "Save the model, with these options, as a file that loads at once")
      ->type_name("FILE.xp");
}

void add_input_options(CLI::App& app, Options& options) {
  add_list(app, "--types", options.types,
           "The element of each atom type, as in O,H (default: what the input's species, labels, "
           "comments or masses say, else the model's order)");
  app.add_option("--atom-style", options.atom_style,
                 "The data file's atom style (default: what the file says or shows)")
      ->check(CLI::IsMember({"atomic", "charge", "molecular", "bond", "angle", "full"}));
  add_list(app, "--fparam", options.frame_parameters,
           "The frame parameters (default: the input's)");
  add_list(app, "--aparam", options.atom_parameters,
           "Every atom's parameters (default: the input's)");
  app.add_flag("--labels,!--no-labels", options.reads_labels,
               "Report the errors against the input's energies, forces and virials, or do not");
  app.add_option("--label-prefix", options.label_prefix,
                 "What the labels' keys start with in extended XYZ (default: REF_ if there are "
                 "such, else nothing)")
      ->type_name("TEXT");
}

void require_consistent(const Options& options) {
  if (options.input.empty() && (!options.save || options.output))
    throw std::runtime_error("INPUT is required (see --help)");
  const auto is_finite = [](double number) { return std::isfinite(number); };
  if (!std::ranges::all_of(options.frame_parameters, is_finite) ||
      !std::ranges::all_of(options.atom_parameters, is_finite))
    throw std::runtime_error("--fparam and --aparam take finite numbers");
  for (const auto& [flag, path] :
       {std::pair("--output", options.output), std::pair("--save", options.save)}) {
    for (const std::string& read : {options.model, options.input}) {
      if (path && is_same_regular_file(read, *path))
        throw std::runtime_error(std::string(flag) + " would overwrite " + read);
    }
  }
}

}  // namespace

std::optional<Options> parse_options(const std::string& program,
                                     const std::vector<char*>& arguments) {
  Options options;
  options.program = program;
  options.reads_labels = program != "xp_deepmd";
  const CLI::Range positive(1, 1 << 30);
  CLI::App app("Energies, forces and virials of a potential, in eV and Angstrom.", program);
  app.add_option("MODEL", options.model,
                 "A saved potential, or the YAML that 'dp convert-backend' writes")
      ->required();
  app.add_option(
      "INPUT", options.input,
      "Extended XYZ, a LAMMPS data file, a folder of DeePMD's .npy frames, or a folder of those");
  app.add_option(
         "--output", options.output,
         "Write extended XYZ to a .xyz or .extxyz file; or else energy, atom_energy, force, "
         "virial and atom_virial .npy files to this folder")
      ->type_name("PATH");
  add_input_options(app, options);
  add_model_options(app, options);
  // A tuple, because nvcc cannot choose among CLI11's conversions to a std::array.
  std::tuple repeat(1, 1, 1);
  app.add_option("--repeat", repeat, "Copies of the box along its three edges")
      ->check(positive)
      ->type_name("NX NY NZ");
  app.add_option("--frames", options.frames, "Stop after N frames")
      ->check(positive)
      ->type_name("N");
  app.add_option("--time", options.timed_runs,
                 "Evaluate the first frame N more times, and print the median time")
      ->check(positive)
      ->type_name("N");
  if (!parse_or_print_help(app, arguments)) return std::nullopt;
  std::tie(options.repeat[0], options.repeat[1], options.repeat[2]) = repeat;
  require_consistent(options);
  return options;
}

}  // namespace xp_apps
