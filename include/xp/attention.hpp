#pragma once

// Products on a sparse graph. A Kokkos Kernels graph or matrix, or a NeighbourGraph, converts to
// the plan. Dense operands are (n, width) or (heads, n, width), with any strides; values are
// (entries) or (heads, entries). An operand without heads serves them all.
//
// The operands hold float32 or float64, and the result is an Array of their promoted dtype. Any
// other dtype is a TypeError, and a shape that does not fit the graph or the other operands is a
// ShapeError. The products take no instance: they run on that of the enclosing Scope.

#include "xp/detail/ops.hpp"
#include "xp/sparse_plan.hpp"

namespace xp {

template <class Y>
struct Out;

/// The options of spmm.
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

/// Returns, for each entry (i, j) of the graph, the dot product of row i of `a` and row j of `b`,
/// as (entries) or (heads, entries). `a` has a row for each row of the graph, `b` has one for each
/// column, and both have the same width.
inline Array sddmm(const SparsePlan& graph, const Array& a, const Array& b) {
  return detail::sddmm_into(graph, a, b, {});
}

template <class Y>
Y sddmm(const SparsePlan& graph, const Array& a, const Array& b, const Out<Y>& y) {
  const Array target(y.target);
  detail::sddmm_into(graph, a, b, {.out = &target});
  return y.target;
}

/// Returns the sparse matrix with these `values` on the graph, times `x`. `x` has a row for each
/// column of the graph and the result has one for each row; with `.transpose` it is the other way
/// round, and the first such call on a plan builds its transpose, which fences.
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

/// Returns a KokkosSparse::CrsMatrix times `x`. Each call checks and copies the matrix's graph, and
/// may throw as SparsePlan's constructor does; keep a plan to pay for that once.
template <class M>
  requires detail::CrsGraph<decltype(M::graph)>
Array spmm(const M& matrix, const Array& x, const SpmmOptions& options = {}) {
  return xp::spmm(SparsePlan(matrix), Array(matrix.values), x, options);
}

/// Returns spmm(graph, sparse_softmax(graph, sddmm(graph, q, k), options), v), but an unset scale
/// is 1 / sqrt(width of q). `q` has a row for each row of the graph, and `k` and `v` have one for
/// each column. A row without entries gives 0. A bad `.row_order` throws as in sparse_softmax.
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
