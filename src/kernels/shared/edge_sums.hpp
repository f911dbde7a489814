#pragma once

// This header declares the kernels over a neighbour graph's edges. Vectors and gradients are
// (edges, 3), in float or double.

#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

/// Sets vectors[e] = x[neighbours[e]] - x[centres[e]] + shifts[e]. The indices are contiguous
/// int32, and `shifts` is dense or null.
void subtract_ends(const Executor& exec, const Array& vectors, const Array& x, const Array& centres,
                   const Array& neighbours, const Array* shifts);

/// Adds to forces[a] the sum of row a's gradients, less reactions[a]. `reactions` has the forces'
/// dtype, and the gradients' dtype must not be wider.
void add_row_sums(const Executor& exec, const Array& forces, const Array& offsets,
                  const Array& gradients, const Array& reactions);

/// Sets terms[e, b] = -gradients[e, axis] * vectors[e, b], in the gradients' dtype. `vectors` must
/// be dense and row-major.
void virial_terms(const Executor& exec, const Array& terms, const Array& gradients, int axis,
                  const Array& vectors);

/// Returns the (3, 3) float64 sum of those terms over all edges. The order of the sum depends on
/// the edge count alone, and not on the threads.
Array sum_virial(const Executor& exec, const Array& gradients, const Array& vectors);

}  // namespace xp::detail::kernels
