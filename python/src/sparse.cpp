// Neighbour graphs, and products and softmaxes on sparse graphs.

#include "bindings.hpp"

namespace xp_python {
namespace {

using xp::NeighbourGraph;
using xp::SparsePlan;
using Term = const optional<ArrayOrScalar>&;
using RowSource = std::variant<Array, SparsePlan>;

xp::detail::Rows rows_of(const RowSource& graph) {
  if (const auto* plan = std::get_if<SparsePlan>(&graph))
    return {plan->offsets(), plan->num_entries(), true};
  return {std::get<Array>(graph)};
}

void bind_neighbours(nb::module_& m) {
#define XP_NEIGHBOURS                                                                     \
  nb::kw_only(), "cutoff"_a = nb::none(), "shifts"_a = nb::none(), "canonical"_a = false, \
                 "deterministic"_a = false, in_xp
  nb::class_<NeighbourGraph>(m, "NeighbourGraph",
                             "Directed edges from atoms to their neighbours, sorted by centre.")
      .def_static(
          "from_positions",
          [](const Array& x, double cutoff, const optional<Cell>& cell,
             const optional<xp::Periodic>& periodic, bool canonical, bool deterministic,
             int64_t max_edges) {
            return NeighbourGraph::from_positions(x, cutoff,
                                                  {.cell = cell,
                                                   .periodic = periodic.value_or(xp::Periodic()),
                                                   .canonical = canonical,
                                                   .deterministic = deterministic,
                                                   .max_edges = max_edges});
          },
          "x"_a, "cutoff"_a, nb::kw_only(), "cell"_a = nb::none(), "periodic"_a = nb::none(),
          "canonical"_a = false, "deterministic"_a = false,
          "max_edges"_a = int64_t{xp::NeighbourSearchOptions().max_edges}, in_xp,
          "An edge each way between all atoms that are closer than `cutoff`, images included. The "
          "rows of `cell` are the lattice vectors.")
      .def_static(
          "from_pairs",
          [](const Array& x, const Array& i, const Array& j, optional<double> cutoff,
             const optional<Array>& shifts, bool canonical, bool deterministic) {
            return NeighbourGraph::from_pairs(x, i, j,
                                              {.cutoff = cutoff,
                                               .shifts = shifts,
                                               .canonical = canonical,
                                               .deterministic = deterministic});
          },
          "x"_a, "i"_a, "j"_a, XP_NEIGHBOURS, "An edge from i[k] to j[k] for each k.")
      .def_static(
          "from_padded",
          [](const Array& x, const Array& neighbours, optional<double> cutoff,
             const optional<Array>& shifts, bool canonical, bool deterministic) {
            return NeighbourGraph::from_padded(x, neighbours,
                                               {.cutoff = cutoff,
                                                .shifts = shifts,
                                                .canonical = canonical,
                                                .deterministic = deterministic});
          },
          "x"_a, "neighbours"_a, XP_NEIGHBOURS,
          "Row a lists atom a's neighbours, with -1 as padding.")
      .def_prop_ro("num_atoms", &NeighbourGraph::num_atoms)
      .def_prop_ro("num_edges", &NeighbourGraph::num_edges)
      .def_prop_ro("offsets", &NeighbourGraph::offsets, nb::rv_policy::copy,
                   "Atom a is the centre of the edges from offsets[a] up to offsets[a + 1].")
      .def_prop_ro("centres", &NeighbourGraph::centres, nb::rv_policy::copy)
      .def_prop_ro("neighbours", &NeighbourGraph::neighbours, nb::rv_policy::copy)
      .def_prop_ro("vectors", &NeighbourGraph::vectors, nb::rv_policy::copy,
                   "x[neighbour] - x[centre] + shift, on the tape of `x`.")
      .def_prop_ro("centre_plan", &NeighbourGraph::centre_plan)
      .def_prop_ro("neighbour_plan", &NeighbourGraph::neighbour_plan);
#undef XP_NEIGHBOURS
  const auto add = [&](const char* name, const char* argument, auto function, const char* doc) {
    m.def(
        name,
        [function](const NeighbourGraph& graph, const Array& x) { return function(graph, x); },
        "graph"_a, nb::arg(argument), in_xp, doc);
  };
  add("edge_vectors", "x", xp::edge_vectors, "The graph's edge vectors for other positions.");
  add("virial", "gradients", xp::virial,
      "The (3, 3) virial, from the energy's gradient by each edge vector.");
  add("atom_virial", "gradients", xp::atom_virial,
      "The same for each atom, each edge going to its neighbour.");
  m.def(
      "add_forces",
      [](const Array& forces, const NeighbourGraph& graph, const Array& gradients) {
        xp::add_forces(forces, graph, gradients);
        return &forces;
      },
      "forces"_a, "graph"_a, "gradients"_a, nb::rv_policy::none, in_xp,
      "Adds each edge's gradient to its centre, and subtracts it from its neighbour, in place.");
}

}  // namespace

optional<xp::Periodic> to_periodic(nb::handle object) {
  if (nb::isinstance<nb::str>(object)) return std::nullopt;
  if (!nb::isinstance<nb::iterable>(object)) return xp::Periodic(bool{nb::bool_(object)});
  std::vector<bool> flags;
  for (const nb::handle flag : object) flags.push_back(bool{nb::bool_(flag)});
  if (flags.size() != 3)
    throw xp::ValueError("periodic must be one flag or three, not " + std::to_string(flags.size()));
  return xp::Periodic(flags[0], flags[1], flags[2]);
}

void bind_sparse(nb::module_& m) {
  bind_neighbours(m);
  nb::class_<SparsePlan>(
      m, "SparsePlan",
      "A CRS graph, checked once for many sparse products. It keeps its transpose.")
      .def(
          "__init__",
          [](SparsePlan* self, const Array& offsets, const Array& columns,
             optional<int64_t> count) { new (self) SparsePlan(offsets, columns, {count}); },
          "row_offsets"_a, "column_indices"_a, nb::kw_only(), "num_columns"_a = nb::none(), in_xp)
      .def(nb::init_implicit<NeighbourGraph>(), "graph"_a)
      .def_prop_ro("num_rows", &SparsePlan::num_rows)
      .def_prop_ro("num_columns", &SparsePlan::num_columns)
      .def_prop_ro("num_entries", &SparsePlan::num_entries)
      .def_prop_ro("offsets", &SparsePlan::offsets, nb::rv_policy::copy)
      .def_prop_ro("columns", &SparsePlan::columns, nb::rv_policy::copy)
      .def("transpose", &SparsePlan::transpose, in_xp, "The graph with rows and columns exchanged.")
      .def("transpose_order", &SparsePlan::transpose_order, nb::rv_policy::copy, in_xp,
           "The entry that each entry of the transpose stands for.");
  m.def("pairs_within_rows", &xp::pairs_within_rows, "row_offsets"_a, in_xp,
        "The graph that joins any two entries of one row: the pairs of each atom's edges.");
  m.def(
      "sddmm",
      [](const SparsePlan& graph, const Array& a, const Array& b) {
        return xp::sddmm(graph, a, b);
      },
      "graph"_a, "a"_a, "b"_a, in_xp,
      "For each entry (i, j), the dot product of a[..., i, :] and b[..., j, :].");
  m.def(
      "spmm",
      [](const SparsePlan& graph, const Array& values, const Array& x, bool transpose) {
        return xp::spmm(graph, values, x, {transpose});
      },
      "graph"_a, "values"_a, "x"_a, nb::kw_only(), "transpose"_a = false, in_xp,
      "The sparse matrix with these values, or its transpose, times `x`.");

#define XP_SOFTMAX                                                        \
  nb::kw_only(), "masked_rows_to_zero"_a = false, "scale"_a = nb::none(), \
                 "weights"_a = nb::none(), "denominator"_a = nb::none(), in_xp
  m.def(
      "sparse_softmax",
      [](const RowSource& graph, const Array& logits, bool to_zero, Term scale,
         const optional<Array>& weights, Term denominator) {
        return xp::detail::sparse_softmax(rows_of(graph), logits,
                                          {{}, to_zero, true, scale, weights, denominator}, {});
      },
      "graph"_a, "logits"_a, XP_SOFTMAX,
      "w exp(s x) / (row_sum(w exp(s x)) + d). `graph` is a SparsePlan or row offsets.");
  m.def(
      "sparse_attention",
      [](const SparsePlan& graph, const Array& q, const Array& k, const Array& v, bool to_zero,
         Term scale, const optional<Array>& weights, Term denominator) {
        return xp::sparse_attention(graph, q, k, v,
                                    {{}, to_zero, true, scale, weights, denominator});
      },
      "graph"_a, "q"_a, "k"_a, "v"_a, XP_SOFTMAX,
      "sddmm, sparse_softmax and spmm. The scale is 1 / sqrt(width) unless given.");
#undef XP_SOFTMAX
  m.def(
      "sparse_softmax_backward",
      [](const RowSource& graph, const Array& y, const Array& dy, Term scale) {
        return xp::detail::sparse_softmax_backward(rows_of(graph), y, dy, {.scale = scale}, {});
      },
      "graph"_a, "y"_a, "dy"_a, nb::kw_only(), "scale"_a = nb::none(), in_xp,
      "The gradient for the logits, from the softmax's output `y`.");
}

}  // namespace xp_python
