#pragma once

// The functions that lead from positions to a NeighbourGraph's edge vectors d, and from the
// gradients g = dE/dd, which are (edges, 3), back to forces and virials. None of these calls
// fences.
//
// The operands hold float or double, and a result has its operand's dtype: a View for a View, and
// an Array for an Array. Another dtype is a TypeError, and a shape that does not fit the graph is a
// ShapeError.

#include "xp/detail/call_forms.hpp"
#include "xp/neighbour_graph.hpp"

namespace xp {
namespace detail {

template <int Rank, Array (*Operation)(const GraphState&, const Array&, Destination)>
struct GraphFunction {
  XP_DETAIL_FORMS_AS(const, operator(), (Operand X),
                     (const NeighbourGraph& graph, const X& operand), (), X, op(graph, operand))

  template <class X>
  static auto op(const NeighbourGraph& graph, const X& operand) {
    static_assert(has_rank<X>(2),
                  "xp::edge_vectors, virial, atom_virial: `x` or `gradients` must have rank 2");
    static_assert(holds<X>(is_float),
                  "xp::edge_vectors, virial, atom_virial: `x` or `gradients` must hold floats");
    return adapt<Result<void, Rank, X>>([&](Destination to) {
      return Operation(NeighbourAccess::state(graph), borrow(operand), to);
    });
  }
};

}  // namespace detail

/// `edge_vectors([exec,] graph, x[, out])` returns graph.vectors() for other positions `x` of its
/// atoms, which are (atoms, 3). The edges and shifts stay the same: no cutoff is applied again.
inline constexpr detail::GraphFunction<2, &detail::edge_vectors> edge_vectors{};

/// `virial([exec,] graph, gradients[, out])` returns the (3, 3) virial, with [a, b] =
/// -sum(g[a] d[b]) over the edges. It is summed in double, to the same bits at any thread count.
inline constexpr detail::GraphFunction<2, &detail::virial> virial{};

/// `atom_virial([exec,] graph, gradients[, out])` returns the virial of each atom, as
/// (atoms, 3, 3). Each edge's term goes to its neighbour.
inline constexpr detail::GraphFunction<3, &detail::atom_virial> atom_virial{};

/// Adds each edge's gradient to its centre's force, and subtracts it from its neighbour's. `forces`
/// is (atoms, 3), and is returned. Throws a TypeError unless the dtype of `gradients` equals or
/// widens to that of `forces`, and a ValueError if `forces` cannot be written.
template <detail::Operand F, detail::Operand G>
detail::InPlace<F, G> add_forces(const F& forces, const NeighbourGraph& graph, const G& gradients) {
  static_assert(detail::is_writable<F>(), "xp::add_forces: `forces` must not be const");
  static_assert(detail::has_rank<F>(2), "xp::add_forces: `forces` must have rank 2");
  static_assert(detail::holds<F>(detail::is_float),
                "xp::add_forces: `forces` must hold float or double");
  static_assert(detail::has_rank<G>(2), "xp::add_forces: `gradients` must have rank 2");
  static_assert(
      detail::widens<G, F>(),
      "xp::add_forces: `gradients` must have the dtype of `forces`, or one that widens to it");
  static_assert(detail::same_space<F, G>(),
                "xp::add_forces: `gradients` must be in the memory space of `forces`");
  detail::add_forces(detail::borrow(forces), detail::NeighbourAccess::state(graph),
                     detail::borrow(gradients));
  return forces;
}

XP_DETAIL_ON_INSTANCE(add_forces, (detail::Operand F, detail::Operand G),
                      (const F& forces, const NeighbourGraph& graph, const G& gradients), F,
                      xp::add_forces(forces, graph, gradients))

}  // namespace xp
