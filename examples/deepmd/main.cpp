#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <optional>

#include "command_line.hpp"
#include "deep_potential.hpp"
#include "frames.hpp"
#include "interruption.hpp"
#include "result_folder.hpp"
#include "start_kokkos.hpp"
#include "summary.hpp"
#include "transfer.hpp"

namespace deepmd {
namespace {

using Clock = std::chrono::steady_clock;

/// A line on standard error every few seconds.
class Progress {
 public:
  explicit Progress(double atoms) : total_(atoms) {}

  void add(std::int64_t atoms) {
    interruption::throw_if_received();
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

std::string cause_of(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

void require_finite(const Results& results) {
  if (!xp::all(xp::isfinite(results.at("atom_energy"))) ||
      !xp::all(xp::isfinite(results.at("force"))))
    throw std::runtime_error("the model gives an energy or a force that is not finite");
}

void run(const Options& options) {
  std::optional<ResultFolder> output;
  if (options.output) output.emplace(*options.output);

  const Clock::time_point start = Clock::now();
  DeepPotential potential(load_model(options.model, options.float32 ? xp::float32 : xp::float64,
                                     backend_named(options.backend)));
  const Frames frames(options, potential.model());
  Summary summary(options, potential.model(), frames, Clock::now() - start);
  Evaluator evaluate(potential, frames, options.timed_runs);

  const auto run_frame = [&](std::size_t frame) {
    const Clock::time_point begun = Clock::now();
    const lj::System system = frames[frame];
    const lj::DeviceSystem on_device =
        lj::to_device(system, lj::find_neighbours(system, potential.model().search_radius()));
    const Results results = evaluate(on_device, output.has_value());
    require_finite(results);
    summary.add(system, results, Clock::now() - begun);
    if (output) output->add(results);
    std::cout << "frame " << frame << " energy " << std::setprecision(17)
              << results.at("energy").item<double>() << '\n';
    if (frame == 0 && options.timed_runs > 0)
      std::cout << "seconds per evaluation: " << std::setprecision(4)
                << evaluate.median_seconds(on_device, options.timed_runs) << '\n';
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  };

  if (output) interruption::defer();
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    try {
      run_frame(frame);
    } catch (const std::exception& error) {
      const std::string failure = frames.place(frame) + ": " + cause_of(error);
      if (!output || output->frames() == 0) throw std::runtime_error(failure);
      // The cause comes first, since saving may fail too.
      std::cerr << "xp_deepmd: " << failure << '\n';
      output->write();
      throw std::runtime_error("only the results of frames 0 to " +
                               std::to_string(output->frames() - 1) + " are in " + *options.output);
    }
  }
  if (output) output->write();
  summary.print_results();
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
  } catch (const std::exception& error) {
    std::cerr << "xp_deepmd: " << deepmd::cause_of(error) << '\n';
  }
  deepmd::interruption::resume();
  return EXIT_FAILURE;
}
