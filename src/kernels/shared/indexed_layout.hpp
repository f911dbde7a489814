#pragma once

// This header plans the loop of a gather or scatter, for the host's and the device's kernels alike.

#include "core/loop.hpp"
#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

/// A role is an operand's place among the strides of an indexed loop.
enum Role : std::uint8_t { dense_role, index_role, table_role };

/// A layout reduces an indexed access to the indexed axis, `along`, and as few others as possible,
/// `across`.
struct IndexedLayout {
  /// The table's stride here is the step for one unit of the index.
  Axis along;
  Loop across;
  DType table_dtype;
  DType dense_dtype;
};

inline IndexedLayout plan_indexed(const IndexedAccess& access) {
  IndexedLayout layout{
      {},
      loop_over({&access.dense, &access.index, &access.table}, 0, access.dense.ndim()),
      access.table.dtype(),
      access.dense.dtype()};
  layout.along = layout.across.remove(access.axis);
  layout.across.sort();
  layout.across.merge();
  return layout;
}

/// Plans for sums, in which a complex number counts as one more axis of two reals. Real values that
/// go to a complex table reach only its real parts.
inline IndexedLayout plan_real_indexed(const IndexedAccess& access) {
  IndexedLayout layout = plan_indexed(access);
  if (!is_complex(layout.table_dtype)) return layout;
  const bool complex_values = is_complex(layout.dense_dtype);
  const auto count_in_reals = [&](Axis& axis) {
    axis.stride[table_role] *= 2;
    if (complex_values) axis.stride[dense_role] *= 2;
  };
  count_in_reals(layout.along);
  for (int axis = 0; axis < layout.across.rank; ++axis) count_in_reals(layout.across.axes[axis]);
  if (complex_values) layout.across.push({2, {{1, 0, 1}}});
  layout.across.merge();
  layout.table_dtype = real_part(layout.table_dtype);
  layout.dense_dtype = real_part(layout.dense_dtype);
  return layout;
}

/// Returns the table's span, in elements of the layout's dtype.
inline Span table_span(const IndexedAccess& access, const IndexedLayout& layout) {
  const Span span = span_of(access.table.shape(), access.table.strides());
  return layout.table_dtype == access.table.dtype() ? span
                                                    : Span{2 * span.first, 2 * span.last + 1};
}

}  // namespace xp::detail::kernels
