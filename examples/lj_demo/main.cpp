#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <new>
#include <optional>
#include <stdexcept>
#include <vector>

#include "forces.hpp"
#include "lattice.hpp"
#include "md/structures/data_file.hpp"
#include "options.hpp"
#include "output_file.hpp"
#include "report.hpp"
#include "start_kokkos.hpp"
#include "transfer.hpp"

namespace lj {
namespace {

void run(const Options& options) {
  std::optional<xp_apps::OutputFile> forces_file;
  if (options.forces_path) forces_file.emplace(*options.forces_path);
  const Kokkos::ScopeGuard kokkos = xp_apps::start_kokkos(options.kokkos_arguments);

  const System system =
      options.data_path ? xp::detail::md::read_data_file(*options.data_path) : make_lattice({});

  const Exec exec;
  const DeviceSystem on_device = to_device(system, options.cutoff);
  CallTimer cold(exec);
  compute_forces(exec, on_device, cold);
  CallTimer warm(exec);
  const Results results = to_host(compute_forces(exec, on_device, warm));

  print_results(std::cout, results);
  std::cout << "time in each call (" << Exec::name() << ", concurrency " << exec.concurrency()
            << ", warm):\n";
  print_times(std::cout, warm.times());
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  if (forces_file) forces_file->write(format_forces(system, results));
}

}  // namespace
}  // namespace lj

int main(int argc, char* argv[]) {
  try {
    const auto options = lj::parse_options({argv, static_cast<std::size_t>(argc)});
    if (options) lj::run(*options);
    return EXIT_SUCCESS;
  } catch (const xp::detail::md::FileError& error) {
    std::cerr << error.what() << '\n';
  } catch (const std::bad_alloc&) {
    std::cerr << "xp_lj_demo: out of memory; use a smaller cutoff or fewer atoms\n";
  } catch (const std::exception& error) {
    std::cerr << "xp_lj_demo: " << error.what() << '\n';
  }
  return EXIT_FAILURE;
}
