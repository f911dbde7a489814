#pragma once

// Checks and preparations that several operations share.

#include <optional>

#include "core/call.hpp"
#include "core/message.hpp"
#include "core/number.hpp"
#include "kernels/kernels.hpp"

namespace xp::detail {

inline const Array* or_null(const std::optional<Array>& array) { return array ? &*array : nullptr; }

void require_rank(const Call& call, const char* argument, const Array& array, int rank);
void require_axes(const Call& call, const char* argument, const Array& array);
void require_integers(const Call& call, const char* argument, const Array& array);
void require_floats(const Call& call, const char* argument, const Array& array);
/// Floats of shape (n, 3).
void require_triples(const Call& call, const char* argument, const Array& array);
void require_ordered(const Call& call, const char* argument, const Array& array);
void require_widens(const Call& call, const char* argument, const Array& values,
                    const char* target_argument, const Array& target);

/// A pooled copy, in the same order; repeated elements stay shared.
Array copy_of(const Executor& exec, const Array& array, DType dtype);

/// `input`, or a copy of it if writing `written` could change it.
Array apart_from(const Executor& exec, const Array& input, const Array& written);
/// The same, but where an element is read just before it is written, `input` may be `written`.
Array apart_from_or_same(const Executor& exec, const Array& input, const Array& written);

/// A number of `dtype`, for the kernels that core/number.hpp lists; a ValueError unless it fits.
Array number_operand(const Executor& exec, const char* argument, const Scalar& value, DType dtype);

/// Casts between operands of one shape in any two memory spaces. Across spaces it fences.
void copy_across(const Executor& exec, const Array& to, const Array& from);

/// A dense host copy; fences.
Array on_host(const Executor& exec, const Array& array, Order order = Order::row_major);

/// One element, by its row-major position; fences.
Scalar element_at(const Executor& exec, const Array& array, int64_t position);

/// A row-major position as a subscript, such as "[3, 0]".
std::string subscript(const Shape& shape, int64_t position);

}  // namespace xp::detail
