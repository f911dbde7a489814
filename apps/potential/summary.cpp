#include "summary.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <set>
#include <xp/xp.hpp>

namespace xp_apps {
namespace {

std::ostream& start_line(const char* label) {
  return std::cerr << std::left << std::setw(15) << label;
}

double seconds(Summary::Clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace

void print_model(const Options& options, const xp::Potential& potential) {
  start_line("model") << options.model << ": " << potential.description() << '\n';
}

Summary::Summary(const Options& options, const xp::Potential& potential, const Frames& frames,
                 Clock::duration reading)
    : elements_(potential.elements()), frames_(frames), reading_(reading) {
  print_model(options, potential);
  start_line("input") << options.input << ": " << frames.kind() << '\n';
  print_atoms();
  print_types(options);
}

// Each count is one number, or a range if the frames differ.
void Summary::print_atoms() const {
  std::vector<std::set<std::size_t>> by_type(elements_.size());
  std::set<std::size_t> totals;
  for (const md::Frame& frame : frames_.originals()) {
    std::vector<std::size_t> counts(elements_.size());
    for (const std::int64_t type : frame.system.types) counts[type] += frames_.copies();
    for (std::size_t type = 0; type < counts.size(); ++type) by_type[type].insert(counts[type]);
    totals.insert(frame.system.types.size() * frames_.copies());
  }
  const auto range = [](const std::set<std::size_t>& counts) {
    return std::to_string(*counts.begin()) +
           (counts.size() > 1 ? " to " + std::to_string(*counts.rbegin()) : "");
  };
  start_line("atoms") << range(totals);
  const char* separator = ": ";
  for (std::size_t type = 0; type < elements_.size(); ++type) {
    if (*by_type[type].rbegin() > 0)
      std::cerr << std::exchange(separator, ", ") << range(by_type[type]) << ' ' << elements_[type];
  }
  std::cerr << '\n';
}

// The systems of a folder often have one mapping between them, which is then printed once.
void Summary::print_types(const Options& options) const {
  std::set<std::string> printed;
  for (const Source& source : frames_.sources()) {
    std::string text;
    for (const auto& [number, type] : source.mapping.places) {
      text.append(text.empty() ? "" : ", ")
          .append(source.names.empty() ? std::to_string(number) : source.names[number])
          .append(" = " + elements_[type]);
    }
    text += " (" + source.mapping.source + ")\n";
    if (printed.insert(text).second) start_line("types") << text;
    if (!source.mapping.warning.empty())
      std::cerr << options.program << ": warning: " << source.mapping.warning << '\n';
  }
}

void Summary::add(const md::System& system, const Results& results, Clock::duration time) {
  const auto energy = results.at("energy").item<double>();
  lowest_energy_ = std::min(lowest_energy_, energy);
  highest_energy_ = std::max(highest_energy_, energy);
  const xp::Array sizes = xp::linalg::vector_norm(results.at("force"), {.axis = -1});
  const auto atom = xp::argmax(sizes).item<std::int64_t>();
  if (const auto size = sizes(atom).item<double>(); size > largest_.size)
    largest_ = {size, done_, system.ids[atom], system.types[atom]};
  computing_ += time;
  ++done_;
}

void Summary::print_results() const {
  const auto atoms =
      static_cast<double>(frames_.originals().front().system.ids.size() * frames_.copies());
  start_line("energy") << std::setprecision(10) << lowest_energy_;
  if (done_ > 1) {
    std::cerr << " to " << highest_energy_ << " eV over " << done_ << " frames\n";
  } else {
    std::cerr << " eV, or " << std::setprecision(6) << lowest_energy_ / atoms << " eV per atom\n";
  }
  start_line("largest force") << std::setprecision(6) << largest_.size << " eV/A, on atom "
                              << largest_.atom_id << " (" << elements_[largest_.type] << ')';
  if (done_ > 1) std::cerr << " of frame " << largest_.frame;
  std::cerr << '\n';
  const Kokkos::DefaultExecutionSpace exec;
  start_line("time") << std::setprecision(3) << seconds(computing_) << " s (" << exec.name()
                     << ", concurrency " << exec.concurrency() << "), after " << seconds(reading_)
                     << " s to read the files\n";
}

}  // namespace xp_apps
