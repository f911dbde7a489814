#pragma once

#include "forces.hpp"
#include "md/structures/system.hpp"
#include "report.hpp"

namespace lj {

/// Both copies are complete on return. The first throws if two atoms coincide, or if the pairs
/// would not fit in memory.
DeviceSystem to_device(const System& system, double cutoff);
Results to_host(const DeviceResults& results);

}  // namespace lj
