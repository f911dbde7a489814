#pragma once

#include <algorithm>

#include "ops/operands.hpp"

namespace xp::detail {

inline int64_t row_count(const Array& offsets) { return std::max<int64_t>(offsets.size() - 1, 0); }

/// Without `check_contents` it looks at shapes and dtypes alone, and does not fence.
void check_rows(const Call& call, const Array& offsets, std::optional<int64_t> entries,
                const Array* row_order, bool check_contents);

}  // namespace xp::detail
