#pragma once

// Generator, which holds the state behind the random numbers of xp/random.hpp.

#include <cstdint>
#include <iosfwd>

#include "xp/shape.hpp"

namespace xp {

/// A Philox4x32-10 generator. A number depends only on the seed, the stream, how many calls came
/// before, and its row-major position, so not on threads or layout. A copy repeats the numbers of
/// its original. One thread at a time may use a Generator.
class Generator {
 public:
  /// Holds all that a restart needs.
  struct State {
    std::uint64_t seed = 0;
    std::uint32_t stream = 0;
    /// Counts the calls that have drawn from the generator, up to 2^48.
    std::uint64_t calls = 0;

    /// Returns whether all three fields are equal.
    friend bool operator==(const State&, const State&) = default;
  };

  /// Starts `stream` of `seed` at its first call. Streams of one seed never share a number: give
  /// each MPI rank its own. Throws a ValueError unless `stream` is in [0, 2^32).
  explicit Generator(std::uint64_t seed = 0, Int stream = 0);
  /// Resumes from `state`, and throws as set_state does.
  explicit Generator(const State& state) { set_state(state); }

  /// Returns the current state.
  const State& state() const { return state_; }
  /// Replaces the state. Throws a ValueError if `state.calls` is above 2^48.
  void set_state(const State& state);

  /// Returns whether the states are equal, so that both generators would draw the same numbers.
  friend bool operator==(const Generator&, const Generator&) = default;

 private:
  State state_;
};

/// Writes the state as text: "xp-philox4x32-10 1 SEED STREAM CALLS end", where 1 is the format's
/// version. Returns the stream.
std::ostream& operator<<(std::ostream& stream, const Generator& generator);

/// Reads a state that operator<< wrote, and returns the stream. Anything else is a ValueError, and
/// leaves the generator as it was.
std::istream& operator>>(std::istream& stream, Generator& generator);

}  // namespace xp
