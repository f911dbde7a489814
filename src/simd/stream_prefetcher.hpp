#pragma once

// A tile reads its inputs in one burst and then computes, so the processor's own prefetching would
// leave memory idle most of the time. This class asks for the lines of a later tile a few at a
// time, between the instructions. They go to the second cache, because the tile fills the first.

#include <algorithm>
#include <cstdint>

#include "simd/prefetch.hpp"
#include "simd/stream_loop.hpp"

namespace xp::detail::simd {

class StreamPrefetcher {
 public:
  explicit StreamPrefetcher(const StreamTask& task) {
    const StreamCode& code = *task.code;
    if (task.end - task.begin <= tiles_ahead * code.lanes) return;
    std::int64_t all_lines = 0;
    for (const StreamInstruction& in : code.instructions) {
      const bool walks = in.op == StreamOp::store || (in.op == StreamOp::read && in.reads == 0);
      if (!walks) continue;
      const StreamPlace& place = task.places[in.place];
      const std::int64_t size = itemsize(in.dtype);
      const std::int64_t columns = in.reads + in.writes;
      const std::int64_t first =
          (task.begin + tiles_ahead * code.lanes) * place.step + in.element * place.stride;
      const auto address =
          reinterpret_cast<std::uintptr_t>(place.data) + static_cast<std::uintptr_t>(first * size);
      const std::int64_t tile_bytes = code.lanes * place.step * size;
      const std::int64_t gap = std::max(line_bytes, place.step * size);
      // Each column of a column-major matrix is a run of memory, as is each line of a row-major
      // one.
      const std::int64_t column_gap = std::max(line_bytes, place.stride * size);
      const std::int64_t lines = (tile_bytes + gap - 1) / gap;
      for (std::int64_t across = 0;
           across < std::max<std::int64_t>(columns * place.stride * size, 1) && lines > 0 &&
           count_ < most_runs && all_lines < most_lines;
           across += column_gap, all_lines += lines) {
        runs_[count_++] = {address + static_cast<std::uintptr_t>(across),
                           static_cast<std::uintptr_t>(gap),
                           static_cast<std::uintptr_t>(tile_bytes), lines};
      }
    }
    const auto instructions = static_cast<std::int64_t>(code.instructions.size() - code.prologue);
    each_ = all_lines / std::max<std::int64_t>(instructions, 1) + 1;
  }

  void start_tile() {
    ++tile_;
    next_ = 0;
    line_ = 0;
  }

  /// Call this before each of a tile's instructions.
  [[gnu::always_inline]] void advance() {
    for (std::int64_t wanted = each_; wanted > 0 && next_ < count_;) {
      const Run& run = runs_[next_];
      const std::int64_t taken = std::min(wanted, run.lines - line_);
      std::uintptr_t address = run.address + static_cast<std::uintptr_t>(tile_) * run.tile_bytes +
                               static_cast<std::uintptr_t>(line_) * run.gap;
      for (std::int64_t k = 0; k < taken; ++k, address += run.gap) prefetch<Cache::second>(address);
      wanted -= taken;
      line_ += taken;
      if (line_ < run.lines) return;
      ++next_;
      line_ = 0;
    }
  }

 private:
  static constexpr std::int64_t line_bytes = 64;
  static constexpr std::int64_t tiles_ahead = 1;
  static constexpr int most_runs = 256;
  // More would push the tile's own rows out of the second cache.
  static constexpr std::int64_t most_lines = 8192;

  /// These are evenly spaced lines. Addresses are integers because the last tiles' lines lie past
  /// the end of their arrays.
  struct Run {
    std::uintptr_t address;
    std::uintptr_t gap;
    std::uintptr_t tile_bytes;
    std::int64_t lines;
  };

  Run runs_[most_runs];
  int count_ = 0;
  std::int64_t each_ = 0;
  std::int64_t tile_ = -1;
  int next_ = most_runs;
  std::int64_t line_ = 0;
};

}  // namespace xp::detail::simd
