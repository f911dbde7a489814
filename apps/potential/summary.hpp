#pragma once

// Tells a person, on standard error, what the program read and what it found.

#include <chrono>
#include <cstdint>
#include <limits>

#include "output.hpp"

namespace xp_apps {

void print_model(const Options& options, const xp::Potential& potential);

class Summary {
 public:
  using Clock = std::chrono::steady_clock;

  /// Prints what was read, so that a long run on a wrong mapping can be stopped at once.
  Summary(const Options& options, const xp::Potential& potential, const Frames& frames,
          Clock::duration reading);

  /// `time` is that of the frame's neighbour search and evaluation.
  void add(const md::System& system, const Results& results, Clock::duration time);
  void print_results() const;

 private:
  void print_atoms() const;
  void print_types(const Options& options) const;

  const std::vector<std::string>& elements_;
  const Frames& frames_;
  Clock::duration reading_;
  Clock::duration computing_{};
  std::size_t done_ = 0;
  double lowest_energy_ = std::numeric_limits<double>::infinity();
  double highest_energy_ = -lowest_energy_;
  struct Force {
    double size = -1;
    std::size_t frame = 0;
    std::int64_t atom_id = 0;
    std::int64_t type = 0;
  } largest_;
};

}  // namespace xp_apps
