#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>

#include "call_timer.hpp"

namespace lj {

using Exec = Kokkos::DefaultExecutionSpace;
using Vectors = Kokkos::View<double* [3]>;
using Scalars = Kokkos::View<double*>;
using Indices = Kokkos::View<std::int32_t*>;
using Counts = Kokkos::View<std::int64_t*>;

/// A System's positions and its NeighbourList, in device memory.
struct DeviceSystem {
  Vectors positions;

  Indices i;
  Indices j;
  Vectors shifts;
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
