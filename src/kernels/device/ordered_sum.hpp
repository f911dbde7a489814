#pragma once

// This header declares the device's deterministic scatter sum, which uses no atomics.

#include "kernels/shared/indexed_layout.hpp"

namespace xp::detail::kernels::device {

/// Scatters a sum of floats with the bits of a serial loop. The indices must obey their rule, and
/// `layout` must come from plan_real_indexed.
void ordered_sum(const Executor& exec, const IndexedAccess& access, const IndexedLayout& layout);

}  // namespace xp::detail::kernels::device
