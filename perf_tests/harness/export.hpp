#pragma once

#include <filesystem>

#include "harness/workload.hpp"

namespace xp_perf {

/// Writes the inputs and the expected result as raw arrays, described by manifest.json.
void export_workload(const Workload& workload, const std::filesystem::path& folder);

}  // namespace xp_perf
