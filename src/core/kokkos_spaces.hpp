#pragma once

// This header names the two Kokkos execution spaces that the library is compiled for. In a build
// without a device they are the same type.

#include <Kokkos_Core.hpp>

#include <type_traits>

#include "xp/detail/instance.hpp"

namespace xp::detail {

using DeviceExec = Kokkos::DefaultExecutionSpace;
using HostExec = Kokkos::DefaultHostExecutionSpace;

inline constexpr bool built_with_device = !std::is_same_v<DeviceExec, HostExec>;
static_assert(
    !built_with_device || XP_HAS_DEVICE_KERNELS,
    "Kokkos has a device back end, but its Kokkos_ENABLE_* variable did not reach xp's CMake");

/// Recovers the Kokkos instance behind an erased one, whose back end must match Exec. A null handle
/// stands for the default instance.
template <class Exec>
Exec instance_as(Instance instance) {
  return instance.handle != nullptr ? *static_cast<const Exec*>(instance.handle) : Exec();
}

}  // namespace xp::detail
