#pragma once

// Kernels over a neighbour graph's edges. Vectors and gradients are (edges, 3), float or double.

#include "kernels/kernels.hpp"

namespace xp::detail::kernels {

/// `shifts` may be null.
void subtract_ends(const Executor& exec, const Array& vectors, const Array& x, const Array& centres,
                   const Array& neighbours, const Array* shifts);

/// forces[a] += (the sum of row a's gradients) - reactions[a]. `reactions` has the forces' dtype.
void add_row_sums(const Executor& exec, const Array& forces, const Array& offsets,
                  const Array& gradients, const Array& reactions);

/// terms[e, b] = -gradients[e, axis] * vectors[e, b], in the gradients' dtype.
void virial_terms(const Executor& exec, const Array& terms, const Array& gradients, int axis,
                  const Array& vectors);

/// The (3, 3) float64 sum of those terms, in an order that depends on the edge count alone.
Array sum_virial(const Executor& exec, const Array& gradients, const Array& vectors);

}  // namespace xp::detail::kernels
