#pragma once

// What the Array API's functions are composed from: one another, and these. A function opens a Call
// first, so that the calls inside it take its name and its instance.

#include <bitset>
#include <vector>

#include "autograd/step.hpp"
#include "core/promotion.hpp"
#include "ops/operands.hpp"
#include "xp/axes.hpp"
#include "xp/linalg.hpp"
#include "xp/operators.hpp"
#include "xp/searching.hpp"
#include "xp/shaping.hpp"
#include "xp/statistics.hpp"
#include "xp/subscript.hpp"

namespace xp::detail {

/// Any of the element-wise functions, on operands that broadcast and promote.
Array elementwise(Function function, const ArrayOrScalar& a, const ArrayOrScalar* b = nullptr,
                  const ArrayOrScalar* c = nullptr);

/// `x` itself if it has the dtype.
Array cast_to(const Array& x, DType dtype);
/// A new, dense, row-major array.
Array dense_copy(const Array& x, DType dtype);
/// A composed result, where the caller asked for it.
Array deliver(const Call& call, const Array& y, Destination destination);
/// Records an assignment to some elements of `x`. `choose(places, numbers)` does the same
/// assignment on integers: `places` has the shape of `x`, and `numbers` that of `values`.
void assign_chosen(const Call& call, const Array& x, const Array& values,
                   FunctionRef<void(const Array&, const Array&)> choose);
/// `x` itself if it is dense and row-major.
Array contiguous(const Array& x);
/// 0, 1, ..., count - 1 in int64.
Array iota(const Call& call, int64_t count);
Array filled_with(const Call& call, const Shape& shape, DType dtype, const Scalar& value);
/// An array, or a number for the kernels that core/number.hpp lists; either in `dtype`.
Array as_array(const Call& call, const char* argument, const ArrayOrScalar& operand, DType dtype);
DTypeLike dtype_like(const ArrayOrScalar& operand);
/// The dtype that two operands promote to.
DType common_dtype(const ArrayOrScalar& a, const ArrayOrScalar& b);
/// For indices that are known to be in range.
Array take_valid(const Array& x, const Array& indices, int axis);

/// The shape that both broadcast to.
Shape broadcast_pair(const char* call, const Shape& a, const Shape& b);
Shape joined(Shape front, const Shape& back);
/// A ValueError if it overflows.
int64_t size_of(const char* call, const Shape& shape);

/// Each in [0, rank), in the order given; all of them if unset. A repeated one is a ValueError.
Shape resolve_axes(const char* call, const char* argument, const Axes& axes, int rank);
using AxisSet = std::bitset<max_rank>;
AxisSet axis_set(const Shape& resolved);

/// The reduction by add, multiply, maximum or minimum, computed in `dtype`.
Array reduce(const Call& call, Function function, const Array& x, const Axes& axes, DType dtype,
             bool keepdims);

/// Which elements a maximum or minimum, `best`, came from. They share its gradient equally.
inline Array attains(const Array& x, const Array& best) { return logical_or(x == best, isnan(x)); }

/// Refuses to look for the largest or smallest of no elements.
void require_choices(const Call& call, const Array& x, const Axes& axes);
/// The dtype of a sum or product of `x`.
DType summed_dtype(const Call& call, const Array& x, std::optional<DType> named);

std::vector<Argument> arguments_of(const char* name, const std::vector<Array>& arrays);
std::vector<const Array*> addresses_of(const std::vector<Array>& arrays);

}  // namespace xp::detail
