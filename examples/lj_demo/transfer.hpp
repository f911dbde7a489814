#pragma once

#include "forces.hpp"
#include "neighbours.hpp"
#include "report.hpp"
#include "system.hpp"

namespace lj {

/// Both copies are complete on return.
DeviceSystem to_device(const System& system, const NeighbourList& list);
Results to_host(const DeviceResults& results);

}  // namespace lj
