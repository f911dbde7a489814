#pragma once

// This header gives DLPack's names for the kinds of memory that Kokkos has.

#include <dlpack/dlpack.h>

#include "core/runtime.hpp"

namespace xp::detail {

/// Memory that both sides reach is either pinned or managed, and a consumer treats them
/// differently: PyTorch takes the first as a CPU tensor.
constexpr DLDevice dlpack_device(Space space, bool is_pinned, runtime::Vendor vendor, int number) {
  if (space == Space::host) return {kDLCPU, 0};
  if (vendor == runtime::Vendor::other) return {kDLOneAPI, number};
  const bool is_cuda = vendor == runtime::Vendor::cuda;
  // The specification gives pinned and managed memory the number 0.
  if (is_pinned) return {is_cuda ? kDLCUDAHost : kDLROCMHost, 0};
  if (is_cuda && space == Space::shared) return {kDLCUDAManaged, 0};
  return {is_cuda ? kDLCUDA : kDLROCM, number};
}

}  // namespace xp::detail
