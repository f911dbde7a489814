#include "run.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <memory>
#include <optional>
#include <xp/xp.hpp>

#include "command_line.hpp"
#include "interruption.hpp"
#include "label_errors.hpp"
#include "md/structures/line_reader.hpp"
#include "md/structures/neighbours.hpp"
#include "result_folder.hpp"
#include "result_xyz.hpp"
#include "start_kokkos.hpp"
#include "summary.hpp"

namespace xp_apps {
namespace {

using Clock = std::chrono::steady_clock;

/// A line on standard error every few seconds.
class Progress {
 public:
  Progress(std::string program, double atoms) : program_(std::move(program)), total_(atoms) {}

  void add(std::int64_t atoms) {
    interruption::throw_if_received();
    done_ += static_cast<double>(atoms);
    if (Clock::now() - last_ < std::chrono::seconds(5)) return;
    last_ = Clock::now();
    const double seconds = std::chrono::duration<double>(last_ - start_).count();
    std::cerr << program_ << ": " << std::lround(100 * done_ / total_) << "% done, about "
              << std::lround(seconds * (total_ / done_ - 1)) << " s left\n";
  }

 private:
  std::string program_;
  double total_;
  double done_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
};

double atoms_to_evaluate(const Frames& frames, int extra_runs) {
  std::size_t atoms =
      frames.originals().front().system.ids.size() * static_cast<std::size_t>(extra_runs);
  for (const md::Frame& frame : frames.originals()) atoms += frame.system.ids.size();
  return static_cast<double>(atoms) * static_cast<double>(frames.copies());
}

class FrameEvaluator {
 public:
  FrameEvaluator(const Options& options, const xp::Potential& potential, const Frames& frames)
      : options_(options),
        potential_(potential),
        progress_(options.program, atoms_to_evaluate(frames, options.timed_runs)) {}

  Results operator()(const md::Frame& frame) {
    const xp::NeighbourOptions wanted = potential_.graph_options();
    const xp::NeighbourGraph graph =
        md::find_neighbours(frame.system, *wanted.cutoff, wanted.canonical, limit_);
    xp::PredictionOptions options = options_for(frame);
    options.atom_virial = options_.output.has_value();
    const xp::Prediction found = potential_(types_of(frame), graph, options);
    if (!found.warning.empty() && !std::exchange(has_warned_, true))
      std::cerr << options_.program << ": warning: " << found.warning << '\n';

    Results results{{"energy", found.energy},
                    {"atom_energy", found.energies},
                    {"force", found.forces},
                    {"virial", found.virial}};
    if (found.atom_virial) results["atom_virial"] = *found.atom_virial;
    for (auto& [name, values] : results) {
      values = xp::asarray(Kokkos::DefaultHostExecutionSpace(), values);
      if (!xp::all(xp::isfinite(values)))
        throw std::runtime_error("the model gives an energy or a force that is not finite");
    }
    return results;
  }

  // Each run is a whole step, from the positions to the forces.
  double median_seconds(const md::Frame& frame) {
    const xp::Array types = types_of(frame);
    const xp::Array positions = md::as_array(frame.system.positions);
    xp::PredictionOptions options = options_for(frame);
    options.cell = md::search_options(frame.system).cell;
    options.periodic = frame.system.periodic;
    std::vector<double> seconds;
    for (int run = 0; run < options_.timed_runs; ++run) {
      const Clock::time_point start = Clock::now();
      potential_(types, positions, options);
      Kokkos::fence();
      seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
  }

 private:
  static xp::Array types_of(const md::Frame& frame) {
    return xp::asarray(frame.system.types, {.dtype = xp::int32});
  }

  xp::PredictionOptions options_for(const md::Frame& frame) {
    xp::PredictionOptions options{.progress = [this](std::int64_t atoms) { progress_.add(atoms); }};
    if (!frame.frame_parameters.empty())
      options.frame_parameters = xp::asarray(frame.frame_parameters, {.dtype = xp::float64});
    if (!frame.atom_parameters.empty()) {
      options.atom_parameters =
          xp::reshape(xp::asarray(frame.atom_parameters, {.dtype = xp::float64}),
                      {-1, potential_.atom_parameters()});
    }
    return options;
  }

  const Options& options_;
  const xp::Potential& potential_;
  const md::PairLimit limit_ = md::machine_pair_limit();
  Progress progress_;
  bool has_warned_ = false;
};

// Reports the errors of each system as it ends, and of all of them if there are several.
class ErrorReport {
 public:
  explicit ErrorReport(const Frames& frames) : sources_(frames.sources()) {}

  void add(std::size_t number, const md::Frame& frame, const Results& results) {
    own_.add(frame, results);
    all_.add(frame, results);
    if (number + 1 < sources_[source_].end) return;
    std::exchange(own_, {}).print(std::cout, sources_[source_].path);
    ++source_;
    if (source_ == sources_.size() && source_ > 1) all_.print(std::cout, "all systems");
  }

 private:
  const std::vector<Source>& sources_;
  std::size_t source_ = 0;
  LabelErrors own_;
  LabelErrors all_;
};

std::string cause_of(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

std::unique_ptr<Output> output_at(const std::string& path) {
  const std::string name = md::in_lower_case(path);
  std::error_code ignored;
  if ((name.ends_with(".xyz") || name.ends_with(".extxyz")) &&
      !std::filesystem::is_directory(path, ignored))
    return std::make_unique<ResultXyz>(path);
  return std::make_unique<ResultFolder>(path);
}

xp::Potential potential_for(const Options& options) {
  const xp::Potential exact = xp::Potential::load(
      options.model,
      {options.float32 ? std::optional(xp::float32) : std::nullopt, options.backend});
  return options.tables ? exact.tabulated({options.table_tolerance, options.table_shortest})
                        : exact;
}

void run_frames(const Options& options, const xp::Potential& potential, Output* output,
                Clock::time_point start) {
  const Frames frames(options, potential);
  if (output != nullptr) output->require_room_for(frames, potential);
  Summary summary(options, potential, frames, Clock::now() - start);
  FrameEvaluator evaluate(options, potential, frames);
  ErrorReport errors(frames);
  std::size_t finished = 0;

  const auto run_frame = [&](std::size_t number) {
    const Clock::time_point begun = Clock::now();
    const md::Frame frame = frames[number];
    const Results results = evaluate(frame);
    summary.add(frame.system, results, Clock::now() - begun);
    if (output != nullptr) output->add(frame, results);
    ++finished;
    std::cout << "frame " << number << " energy " << std::setprecision(17)
              << results.at("energy").item<double>() << '\n';
    if (number == 0 && options.timed_runs > 0)
      std::cout << "seconds per evaluation: " << std::setprecision(4)
                << evaluate.median_seconds(frame) << '\n';
    errors.add(number, frame, results);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  };

  if (output != nullptr) interruption::defer();
  for (std::size_t number = 0; number < frames.size(); ++number) {
    try {
      run_frame(number);
    } catch (const std::exception& error) {
      const std::string failure = frames.originals()[number].place + ": " + cause_of(error);
      if (output == nullptr || finished == 0) throw std::runtime_error(failure);
      // The cause comes first, since saving may fail too.
      std::cerr << options.program << ": " << failure << '\n';
      output->write();
      throw std::runtime_error("only the results of frames 0 to " + std::to_string(finished - 1) +
                               " are in " + *options.output);
    }
  }
  if (output != nullptr) output->write();
  summary.print_results();
}

void run(const Options& options) {
  const std::unique_ptr<Output> output = options.output ? output_at(*options.output) : nullptr;
  // This refuses a path that cannot be written before a large model is read.
  if (options.save) static_cast<void>(OutputFile(*options.save));
  const Clock::time_point start = Clock::now();
  const xp::Potential potential = potential_for(options);
  if (options.save) potential.save(*options.save);
  options.input.empty() ? print_model(options, potential)
                        : run_frames(options, potential, output.get(), start);
}

}  // namespace

int run_program(const char* name, std::span<char*> arguments) {
  try {
    if (const auto options = parse_options(name, arguments_for(false, arguments))) {
      const Kokkos::ScopeGuard kokkos = start_kokkos(arguments_for(true, arguments));
      run(*options);
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << name << ": " << cause_of(error) << '\n';
  }
  interruption::resume();
  return EXIT_FAILURE;
}

}  // namespace xp_apps
