#pragma once

// y = tanh(x w + bias) + [x, x, ...], and its gradient for x, with each tile of rows finished while
// it is in the cache. Operands are dense and row-major, in one float dtype.

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::host {

/// Whether `w`, of (inputs, outputs), is small enough for these.
bool fits_residual_layer(const Array& w);

/// `activations` gets the tanh, and may be `y`.
void residual_layer(const Executor& exec, const Array& y, const Array& activations, const Array& x,
                    const Array& w, const Array* bias);
void residual_layer_backward(const Executor& exec, const Array& dx, const Array& dy,
                             const Array& activations, const Array& w_transposed);

}  // namespace xp::detail::kernels::host
