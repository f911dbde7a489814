#pragma once

#include "primitives/operands.hpp"
#include "primitives/row_softmax.hpp"

namespace xp::detail {

using primitives::row_count;

/// Without `check_contents` it looks at shapes and dtypes alone, and does not fence.
void check_rows(const Call& call, const Array& offsets, std::optional<int64_t> entries,
                const Array* row_order, bool check_contents);

}  // namespace xp::detail
