#pragma once

#include "ops/composition.hpp"

namespace xp::detail {

/// activation(matmul(x1, x2) + bias), where `bias` has one entry for each column.
Array matrix_product(const Call& call, const Array& x1, const Array& x2,
                     const Array* bias = nullptr,
                     std::optional<Function> activation = std::nullopt);

}  // namespace xp::detail
