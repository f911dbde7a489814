#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <xp/options.hpp>

#include "call_timer.hpp"

namespace lj {

using Exec = Kokkos::DefaultExecutionSpace;
using Vectors = Kokkos::View<double* [3]>;
using Scalars = Kokkos::View<double*>;
using Counts = Kokkos::View<std::int64_t*>;

/// What the search takes. The positions are in device memory.
struct DeviceSystem {
  Vectors positions;
  double cutoff;
  xp::NeighbourSearchOptions boundaries;
};

/// Results, in device memory.
struct DeviceResults {
  Vectors forces;
  Scalars energies;
  Counts coordination;
  Scalars weights;
};

DeviceResults compute_forces(const Exec& exec, const DeviceSystem& system, CallTimer& timed);

}  // namespace lj
