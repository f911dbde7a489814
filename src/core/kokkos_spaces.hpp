#pragma once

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

template <class Exec>
Exec instance_as(Instance instance) {
  return instance.handle != nullptr ? *static_cast<const Exec*>(instance.handle) : Exec();
}

}  // namespace xp::detail
