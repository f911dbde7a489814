#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <map>

#include "command_line.hpp"
#include "deep_potential.hpp"
#include "frames.hpp"
#include "start_kokkos.hpp"
#include "transfer.hpp"

namespace deepmd {
namespace {

using Clock = std::chrono::steady_clock;
using Results = std::map<std::string, Array>;

/// A line on standard error every few seconds.
class Progress {
 public:
  explicit Progress(double atoms) : total_(atoms) {}

  void add(std::int64_t atoms) {
    done_ += static_cast<double>(atoms);
    if (Clock::now() - last_ < std::chrono::seconds(5)) return;
    last_ = Clock::now();
    const double seconds = std::chrono::duration<double>(last_ - start_).count();
    std::cerr << "xp_deepmd: " << std::lround(100 * done_ / total_) << "% done, about "
              << std::lround(seconds * (total_ / done_ - 1)) << " s left\n";
  }

 private:
  double total_;
  double done_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
};

class Evaluator {
 public:
  Evaluator(DeepPotential& potential, const Frames& frames, int extra_runs)
      : potential_(potential),
        types_(xp::asarray(frames.types())),
        first_type_(frames.types().front()),
        progress_(static_cast<double>(types_.size()) *
                  static_cast<double>(frames.size() + extra_runs)) {}

  Results operator()(const lj::DeviceSystem& system, bool wants_atom_virial) {
    const auto graph = xp::NeighbourGraph::from_pairs(system.positions, system.i, system.j,
                                                      {.shifts = system.shifts, .canonical = true});
    const Prediction found = potential_({graph, types_, types_.size(), first_type_},
                                        [&](std::int64_t atoms) { progress_.add(atoms); });
    if (found.overflowed && !std::exchange(has_warned_, true))
      std::cerr << "xp_deepmd: warning: " << overflow_warning << '\n';
    Results results{{"energy", xp::sum(found.energies)},
                    {"atom_energy", found.energies},
                    {"force", xp::add_forces(xp::zeros({types_.size(), 3}, {.dtype = xp::float64}),
                                             graph, found.gradients)},
                    {"virial", xp::virial(graph, found.gradients)}};
    if (wants_atom_virial) results["atom_virial"] = xp::atom_virial(graph, found.gradients);
    return results;
  }

  double median_seconds(const lj::DeviceSystem& system, int runs) {
    std::vector<double> seconds;
    for (int run = 0; run < runs; ++run) {
      const Clock::time_point start = Clock::now();
      (*this)(system, false);
      Kokkos::fence();
      seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
  }

 private:
  DeepPotential& potential_;
  Array types_;
  int first_type_;
  Progress progress_;
  bool has_warned_ = false;
};

lj::DeviceSystem with_neighbours(const lj::System& system, double cutoff) {
  return lj::to_device(system, lj::find_neighbours(system, cutoff));
}

void run(const Options& options) {
  DeepPotential potential(load_model(options.model, options.float32 ? xp::float32 : xp::float64));
  const Frames frames(options, potential.model());
  if (options.output) std::filesystem::create_directories(*options.output);

  Evaluator evaluate(potential, frames, options.timed_runs);
  std::map<std::string, std::vector<Array>> kept;
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    const lj::DeviceSystem system = with_neighbours(frames[frame], potential.model().rcut);
    const Results results = evaluate(system, options.output.has_value());
    std::cout << "frame " << frame << " energy " << std::setprecision(17)
              << results.at("energy").item<double>() << '\n';
    if (frame == 0 && options.timed_runs > 0)
      std::cout << "seconds per evaluation: " << std::setprecision(4)
                << evaluate.median_seconds(system, options.timed_runs) << '\n';
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    if (!options.output) continue;
    for (const auto& [name, values] : results)
      kept[name].push_back(values.ndim() == 0 ? values : xp::reshape(values, {-1}));
  }
  for (const auto& [name, rows] : kept)
    xp::save(*options.output + "/" + name + ".npy", xp::stack(rows));
}

}  // namespace
}  // namespace deepmd

int main(int argc, char* argv[]) {
  try {
    const std::span arguments(argv, static_cast<std::size_t>(argc));
    if (const auto options = deepmd::parse_options(lj::arguments_for(false, arguments))) {
      const Kokkos::ScopeGuard kokkos = lj::start_kokkos(lj::arguments_for(true, arguments));
      deepmd::run(*options);
    }
    return EXIT_SUCCESS;
  } catch (const std::bad_alloc&) {
    std::cerr << "xp_deepmd: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "xp_deepmd: " << error.what() << '\n';
  }
  return EXIT_FAILURE;
}
