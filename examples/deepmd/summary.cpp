#include "summary.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>

namespace deepmd {
namespace {

std::ostream& start_line(const char* label) {
  return std::cerr << std::left << std::setw(15) << label;
}

double seconds(Summary::Clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace

Summary::Summary(const Options& options, const Model& model, const Frames& frames,
                 Clock::duration reading)
    : model_(model), frames_(frames), reading_(reading) {
  start_line("model") << options.model << ": " << (model.type_embedding ? "DPA-1" : "se_e2_a")
                      << ", cutoff " << model.rcut << " A, in " << xp::name(model.precision)
                      << ", as DeePMD-kit's back end " << name_of(model.backend)
                      << " computes it\n";
  start_line("input") << options.input << ": " << frames.kind() << '\n';

  start_line("atoms") << frames.types().size();
  const char* separator = ": ";
  for (int type = 0; type < model.types(); ++type) {
    if (const auto count = std::ranges::count(frames.types(), type); count > 0)
      std::cerr << std::exchange(separator, ", ") << count << ' ' << model.type_map[type];
  }
  std::cerr << '\n';

  start_line("types");
  separator = "";
  for (const auto& [number, type] : frames.mapping().places)
    std::cerr << std::exchange(separator, ", ") << number << " = " << model.type_map[type];
  std::cerr << " (" << frames.mapping().source << ")\n";
  if (!frames.mapping().warning.empty())
    std::cerr << "xp_deepmd: warning: " << frames.mapping().warning << '\n';
}

void Summary::add(const lj::System& system, const Results& results, Clock::duration time) {
  const auto energy = results.at("energy").item<double>();
  lowest_energy_ = std::min(lowest_energy_, energy);
  highest_energy_ = std::max(highest_energy_, energy);
  const Array sizes = xp::linalg::vector_norm(results.at("force"), {.axis = -1});
  const auto atom = xp::argmax(sizes).item<std::int64_t>();
  if (const auto size = sizes(atom).item<double>(); size > largest_.size)
    largest_ = {size, done_, system.ids[atom], frames_.types()[atom]};
  computing_ += time;
  ++done_;
}

void Summary::print_results() const {
  const auto atoms = static_cast<double>(frames_.types().size());
  start_line("energy") << std::setprecision(10) << lowest_energy_;
  if (done_ > 1) {
    std::cerr << " to " << highest_energy_ << " eV over " << done_ << " frames\n";
  } else {
    std::cerr << " eV, or " << std::setprecision(6) << lowest_energy_ / atoms << " eV per atom\n";
  }
  start_line("largest force") << std::setprecision(6) << largest_.size << " eV/A, on atom "
                              << largest_.atom_id << " (" << model_.type_map[largest_.type] << ')';
  if (done_ > 1) std::cerr << " of frame " << largest_.frame;
  std::cerr << '\n';
  const Kokkos::DefaultExecutionSpace exec;
  start_line("time") << std::setprecision(3) << seconds(computing_) << " s (" << exec.name()
                     << ", concurrency " << exec.concurrency() << "), after " << seconds(reading_)
                     << " s to read the files\n";
}

}  // namespace deepmd
