// This file builds a NeighbourGraph from positions alone.

#include <cmath>

#include "core/capture.hpp"
#include "ops/neighbour_graph.hpp"
#include "ops/search_grid.hpp"
#include "primitives/composition.hpp"
#include "primitives/indices.hpp"

namespace xp::detail {
namespace {

constexpr const char* search_call = "xp::NeighbourGraph::from_positions";

// Squares of lengths up to 10^13 times the cutoff, and down to the cutoff, stay normal doubles.
constexpr double least_cutoff = 1e-100;
constexpr double greatest_cutoff = 1e100;

// Returns the rows of the cell along which the system repeats.
std::vector<Vector3> translations_of(const NeighbourSearchOptions& options) {
  const std::array<bool, 3> repeats = options.periodic.axes(options.cell.has_value());
  std::vector<Vector3> rows;
  if (!options.cell) {
    if (repeats == std::array<bool, 3>{}) return rows;
    fail<ValueError>(search_call, "a system that is periodic needs a cell");
  }
  const Array& cell = *options.cell;
  require_elements(search_call, cell);
  if (cell.shape() != Shape{3, 3})
    fail<ShapeError>(search_call, "cell must have shape (3, 3), but has shape ", cell.shape());
  if (!is_float(cell.dtype()) && !is_integer(cell.dtype()))
    fail<TypeError>(search_call, "cell must hold real numbers, but has dtype ", cell.dtype());
  // The instance that the caller named need reach only the positions.
  const InstanceFrame host({Backend::host}, false);
  const Array on_host = Executor(search_call, host.instance).allocate({3, 3}, float64);
  const Array values = cell.detach();
  assign(Call(search_call, {{"cell", &on_host}}), on_host, values);
  for (int k = 0; k < 3; ++k) {
    const double* row = data_of<double>(on_host) + 3 * k;
    if (repeats[k]) rows.push_back({row[0], row[1], row[2]});
  }
  return rows;
}

[[noreturn]] void throw_lost_atom(const Call& call, const Array& x, int64_t atom, double farthest) {
  int64_t position = 3 * atom;
  while (std::abs(element_at(call, x, position).as<double>()) <= farthest) ++position;
  const Scalar coordinate = element_at(call, x, position);
  const std::string entry = join({"x", subscript(x.shape(), position), " = ", coordinate});
  if (!std::isfinite(coordinate.as<double>()))
    fail<ValueError>(call.name(), entry, " is not finite");
  fail<ValueError>(call.name(), entry, " is too far from the origin; the limit is ",
                   Scalar(farthest),
                   ", which is 10^12 times the cutoff or the cell's least height");
}

// The edges are a valid list of pairs, so the kernels for lists can sort them without a check.
kernels::Edges in_canonical_order(const Call& call, const Array& x, kernels::Selection selection,
                                  const kernels::Edges& found) {
  selection.kept = dense_copy(iota(call, selection.edges), int32);
  kernels::Edges sorted = found;
  sorted.neighbours = call.allocate(found.neighbours.shape(), int32);
  if (found.shifts) sorted.shifts = call.allocate(found.shifts->shape(), x.dtype());
  kernels::write_edges(call,
                       {.x = x,
                        .entries = found.neighbours,
                        .pair_starts = &selection.offsets,
                        .shifts = or_null(found.shifts),
                        .lists = x.shape()[0],
                        .slots = selection.edges,
                        .canonical = true},
                       selection, sorted);
  return sorted;
}

// Returns the same shifts, on the tape of the cell. Each is a whole number of each periodic vector,
// and those numbers are the solution of the normal equations.
Array following_cell(const Call& call, const Array& shifts, const NeighbourSearchOptions& options) {
  const Array cell = call.allocate({3, 3}, float64);
  assign(call, cell, *options.cell);
  std::vector<Array> rows;
  for (int k = 0; k < 3; ++k) {
    if (options.periodic.axes(true)[k]) rows.push_back(cell(k));
  }
  const Array vectors = stack(rows);
  const Array fixed = vectors.detach();
  const Array dual = linalg::solve(matmul(fixed, matrix_transpose(fixed)), fixed);
  const Array counts = round(matmul(cast_to(shifts, float64), matrix_transpose(dual)));
  return shifts + cast_to(matmul(counts, vectors - fixed), shifts.dtype());
}

}  // namespace

std::shared_ptr<const GraphState> search_neighbour_graph(const Array& x, double cutoff,
                                                         const NeighbourSearchOptions& options) {
  const CaptureSwitch paused(nullptr);
  require_initialized(search_call);
  if (!(cutoff >= least_cutoff && cutoff <= greatest_cutoff)) {
    fail<ValueError>(search_call, "cutoff = ", Scalar(cutoff),
                     " is not a distance between 1e-100 and 1e100");
  }
  const int64_t most_edges = options.max_edges;
  if (most_edges < 0 || most_edges > highest<int32_t>)
    fail<ValueError>(search_call, "max_edges = ", most_edges, " is outside [0, 2^31 - 1]");
  const kernels::SearchGrid grid = search_grid(search_call, translations_of(options), cutoff);

  const Call call(search_call, {{"x", &x}});
  require_triples(call, "x", x);
  require_int32_count(call, "x", "atoms", x.shape()[0]);
  kernels::FoundEdges found = kernels::search_neighbours(call, x, grid, most_edges);
  if (found.lost_atom) throw_lost_atom(call, x, *found.lost_atom, grid.farthest);
  if (found.is_over_limit) {
    fail<ValueError>(search_call, "the cutoff ", Scalar(cutoff),
                     " gives too many edges; the limit is ", most_edges);
  }

  kernels::Edges& edges = found.edges;
  const kernels::Selection selection{found.offsets, Array(), edges.centres.size(),
                                     found.highest_atom, found.highest_atom};
  if (options.canonical) edges = in_canonical_order(call, x, selection, edges);
  if (edges.shifts && is_tracked(or_null(options.cell)))
    edges.shifts = following_cell(call, *edges.shifts, options);
  return graph_of_edges(
      call, x, selection, edges,
      {.cutoff = cutoff, .canonical = options.canonical, .deterministic = options.deterministic});
}

}  // namespace xp::detail
