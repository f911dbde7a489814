#pragma once

// Tells a person, on standard error, what the program read and what it found.

#include <chrono>
#include <cstdint>
#include <limits>

#include "frames.hpp"
#include "result_folder.hpp"

namespace deepmd {

class Summary {
 public:
  using Clock = std::chrono::steady_clock;

  /// Prints what was read, so that a long run on a wrong mapping can be stopped at once.
  Summary(const Options& options, const Model& model, const Frames& frames,
          Clock::duration reading);

  /// `time` is that of the frame's neighbour search and evaluation.
  void add(const lj::System& system, const Results& results, Clock::duration time);
  void print_results() const;

 private:
  const Model& model_;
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
    int type = 0;
  } largest_;
};

}  // namespace deepmd
