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
      for (std::int64_t across = 0;
           across < std::max<std::int64_t>(columns * place.stride * size, 1);
           across += column_gap) {
        for (std::int64_t along = 0; along < tile_bytes && count_ < most_lines; along += gap)
          lines_[count_++] = {address + static_cast<std::uintptr_t>(across + along),
                              static_cast<std::uintptr_t>(tile_bytes)};
      }
    }
    const auto instructions = static_cast<int>(code.instructions.size() - code.prologue);
    each_ = count_ / std::max(instructions, 1) + 1;
  }

  void start_tile() { next_ = 0; }

  /// Call this before each of a tile's instructions.
  [[gnu::always_inline]] void advance() {
    if (next_ >= count_) return;
    const int end = std::min(next_ + each_, count_);
    for (int k = next_; k < end; ++k) {
      prefetch<Cache::second>(lines_[k].address);
      lines_[k].address += lines_[k].advance;
    }
    next_ = end;
  }

 private:
  static constexpr std::int64_t line_bytes = 64;
  static constexpr std::int64_t tiles_ahead = 1;
  static constexpr int most_lines = 512;

  /// These are integers because the last tiles' lines lie past the end of their arrays.
  struct Line {
    std::uintptr_t address;
    std::uintptr_t advance;
  };

  Line lines_[most_lines];
  int count_ = 0;
  int each_ = 0;
  int next_ = most_lines;
};

}  // namespace xp::detail::simd
