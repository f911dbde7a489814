#pragma once

// Products on a sparse graph. A Kokkos Kernels graph or matrix, or a NeighbourGraph, converts to
// the plan. Dense operands are (n, width) or (heads, n, width), with any strides; values are
// (entries) or (heads, entries). An operand without heads serves them all.

#include "xp/detail/ops.hpp"
#include "xp/sparse_plan.hpp"

namespace xp {

template <class Y>
struct Out;

struct SpmmOptions {
  /// Multiplies by the transpose of the matrix. The values keep their order.
  bool transpose = false;
};

namespace detail {
Array sddmm_into(const SparsePlan& graph, const Array& a, const Array& b, Destination destination);
Array spmm_into(const SparsePlan& graph, const Array& values, const Array& x,
                const SpmmOptions& options, Destination destination);
Array attention_into(const SparsePlan& graph, const Array& q, const Array& k, const Array& v,
                     const SoftmaxOptions& options, Destination destination);
}  // namespace detail

/// For each entry (i, j) of the graph, the dot product of row i of `a` and row j of `b`.
inline Array sddmm(const SparsePlan& graph, const Array& a, const Array& b) {
  return detail::sddmm_into(graph, a, b, {});
}

template <class Y>
Y sddmm(const SparsePlan& graph, const Array& a, const Array& b, const Out<Y>& y) {
  const Array target(y.target);
  detail::sddmm_into(graph, a, b, {.out = &target});
  return y.target;
}

/// The sparse matrix with these values, times `x`.
inline Array spmm(const SparsePlan& graph, const Array& values, const Array& x,
                  const SpmmOptions& options = {}) {
  return detail::spmm_into(graph, values, x, options, {});
}

template <class Y>
Y spmm(const SparsePlan& graph, const Array& values, const Array& x, const Out<Y>& y,
       const SpmmOptions& options = {}) {
  const Array target(y.target);
  detail::spmm_into(graph, values, x, options, {.out = &target});
  return y.target;
}

/// The same for a KokkosSparse::CrsMatrix.
template <class M>
  requires detail::CrsGraph<decltype(M::graph)>
Array spmm(const M& matrix, const Array& x, const SpmmOptions& options = {}) {
  return xp::spmm(SparsePlan(matrix), Array(matrix.values), x, options);
}

/// spmm(graph, sparse_softmax(graph, sddmm(graph, q, k), options), v), but an unset scale is
/// 1 / sqrt(width of q). A row without entries gives 0.
inline Array sparse_attention(const SparsePlan& graph, const Array& q, const Array& k,
                              const Array& v, const SoftmaxOptions& options = {}) {
  return detail::attention_into(graph, q, k, v, options, {});
}

template <class Y>
Y sparse_attention(const SparsePlan& graph, const Array& q, const Array& k, const Array& v,
                   const Out<Y>& y, const SoftmaxOptions& options = {}) {
  const Array target(y.target);
  detail::attention_into(graph, q, k, v, options, {.out = &target});
  return y.target;
}

}  // namespace xp
