#pragma once

#include <cstdint>
#include <iosfwd>

#include "xp/shape.hpp"

namespace xp {

/// Philox4x32-10. A number depends only on the seed, the stream, how many calls came before, and
/// its row-major position, so not on threads or layout. One thread at a time may use a Generator.
class Generator {
 public:
  /// All that a restart needs.
  struct State {
    std::uint64_t seed = 0;
    std::uint32_t stream = 0;
    /// Up to 2^48.
    std::uint64_t calls = 0;

    friend bool operator==(const State&, const State&) = default;
  };

  /// Streams of one seed never share a number: give each MPI rank its own, in [0, 2^32).
  explicit Generator(std::uint64_t seed = 0, Int stream = 0);
  explicit Generator(const State& state) { set_state(state); }

  const State& state() const { return state_; }
  void set_state(const State& state);

  friend bool operator==(const Generator&, const Generator&) = default;

 private:
  State state_;
};

/// The state as text: "xp-philox4x32-10 1 SEED STREAM CALLS end", where 1 is the format's version.
std::ostream& operator<<(std::ostream& stream, const Generator& generator);
/// Anything else is a ValueError, and leaves the generator as it was.
std::istream& operator>>(std::istream& stream, Generator& generator);

}  // namespace xp
