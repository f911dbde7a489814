#pragma once

// Shares a region's tasks among a device's threads. The lanes alone would not fill a GPU: a few
// hundred atoms each have tens of thousands of tasks. But most of those, such as the work of one
// channel, do not depend on each other, so different threads take different tasks of the same
// lanes.

#include <vector>

#include "program/streaming/tasks.hpp"

namespace xp::detail::program {

/// One thread runs these tasks in turn. A library call is a strand of its own.
using Strand = std::vector<int>;
/// No strand of a stage needs another of it. They are all library calls, or all one launch.
using Stage = std::vector<Strand>;

struct DeviceTasks {
  TaskGraph graph;
  /// The rows of each block lie side by side, as a library call needs them.
  std::vector<std::vector<RowId>> blocks;
  std::vector<Stage> stages;
};

DeviceTasks in_strands(TaskGraph graph);

StreamCode device_code_of(const DeviceTasks& tasks);

}  // namespace xp::detail::program
