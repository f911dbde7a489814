#pragma once

// This header declares the host's interpreter of a streamed region.

#include "core/stream_code.hpp"

namespace xp::detail::simd {

/// A place as one task sees it. Two tasks never write the same element, so those rows of a scatter
/// that an earlier task may reach, [own_begin, own_end), go to this task's own dense copy. All of
/// its totals, in double, and of its outer products go there too.
struct TaskPlace : StreamPlace {
  char* own = nullptr;
  std::int64_t own_begin = 0;
  std::int64_t own_end = 0;
  /// The own copy has every row that the task reaches, and four columns in place of three.
  bool has_spare_column = false;
};

/// The loops may read this far past the last row.
inline constexpr int stream_slack_bytes = 64;

/// This describes the positions [begin, end) of the axis. `rows` is scratch, aligned to 64 bytes.
struct StreamTask {
  const StreamCode* code;
  const TaskPlace* places;
  char* rows;
  std::int64_t begin;
  std::int64_t end;
};

/// Returns false at the first tile with a bad index.
bool run_stream(const StreamTask& task);

}  // namespace xp::detail::simd
