#pragma once

#include "kernels/shared/indexed_layout.hpp"

namespace xp::detail::kernels::device {

/// A float scatter sum with the bits of a serial loop, for indices that obey their rule.
void ordered_sum(const Executor& exec, const IndexedAccess& access, const IndexedLayout& layout);

}  // namespace xp::detail::kernels::device
