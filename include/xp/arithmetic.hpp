#pragma once

// The standard's element-wise functions, which detail/function_table.hpp lists. Operands broadcast
// and their dtypes promote; one operand of a binary function may be a number.

#include <optional>

#include "xp/array_or_scalar.hpp"
#include "xp/detail/function_table.hpp"

namespace xp {

#define XP_DETAIL_OPERANDS_1 const Array& x
#define XP_DETAIL_OPERANDS_2 const ArrayOrScalar &x1, const ArrayOrScalar &x2
#define XP_DETAIL_DECLARE(name, arity, ...) Array name(XP_DETAIL_OPERANDS_##arity);
XP_DETAIL_ELEMENTWISE_FUNCTIONS(XP_DETAIL_DECLARE)
#undef XP_DETAIL_DECLARE

struct ClipOptions {
  std::optional<ArrayOrScalar> min = std::nullopt;
  std::optional<ArrayOrScalar> max = std::nullopt;
};

/// NaN in any operand gives NaN.
Array clip(const Array& x, const ClipOptions& options = {});

/// `x1` where `condition` is true or not zero, and `x2` elsewhere.
Array where(const Array& condition, const ArrayOrScalar& x1, const ArrayOrScalar& x2);

namespace detail {

#define XP_DETAIL_NAME(name, ...) name,
enum class StandardFunction : std::uint8_t { XP_DETAIL_ELEMENTWISE_FUNCTIONS(XP_DETAIL_NAME) };
#undef XP_DETAIL_NAME

/// x = function(x, other), in x's own elements.
void update(const char* name, StandardFunction function, const Array& x,
            const ArrayOrScalar& other);

}  // namespace detail
}  // namespace xp
