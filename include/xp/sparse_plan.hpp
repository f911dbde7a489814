#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "xp/array.hpp"

namespace xp {

class NeighbourGraph;

struct SparsePlanOptions {
  /// Unset: the graph is square, or as wide as its columns need if that is more. Operands may
  /// then have any number of rows that its columns stay within.
  std::optional<Int> num_columns = std::nullopt;
};

namespace detail {

struct SparseState;

// By structure, because the graph's class changed its namespace in Kokkos Kernels 4.6.
template <class G>
concept CrsGraph = AnyView<typename G::row_map_type> && requires(const G& graph) {
  graph.row_map;
  graph.entries;
};

}  // namespace detail

/// A CRS graph, checked once for many sparse products, which then never fence. It holds its own
/// copy of the graph, and keeps the transpose once a call has needed it. Copies share both.
class SparsePlan {
 public:
  /// Integers of any dtype. There may be 2^31 - 1 rows and columns at most.
  SparsePlan(const Array& row_offsets, const Array& column_indices,
             const SparsePlanOptions& options = {});

  /// Shares the graph's memory, and needs no check.
  template <std::same_as<NeighbourGraph> G>
  SparsePlan(const G& graph) : SparsePlan(square(graph.offsets(), graph.neighbours())) {}

  /// A Kokkos Kernels graph.
  template <detail::CrsGraph G>
  SparsePlan(const G& graph, const SparsePlanOptions& options = {})
      : SparsePlan(Array(graph.row_map), Array(graph.entries), options) {}

  /// The graph of a KokkosSparse::CrsMatrix.
  template <class M>
    requires detail::CrsGraph<decltype(M::graph)>
  SparsePlan(const M& matrix) : SparsePlan(matrix.graph, {matrix.numCols()}) {}

  std::int64_t num_rows() const { return offsets().size() - 1; }
  std::int64_t num_columns() const;
  std::int64_t num_entries() const { return columns().size(); }

  /// (rows + 1) int64, read-only.
  const Array& offsets() const;
  /// (entries) int32, read-only.
  const Array& columns() const;

  /// The graph with rows and columns exchanged. Each row lists its columns in rising order.
  SparsePlan transpose() const;
  /// (entries) int64: the entry of this graph that each entry of the transpose stands for.
  const Array& transpose_order() const;

 private:
  friend struct detail::SparseState;
  explicit SparsePlan(std::shared_ptr<const detail::SparseState> state)
      : state_(std::move(state)) {}
  static SparsePlan square(const Array& offsets, const Array& columns);

  std::shared_ptr<const detail::SparseState> state_;
};

/// The graph whose rows and columns are the entries of `row_offsets`, and which joins any two
/// entries of one row, each to itself too: the pairs of edges of each atom. Fences.
SparsePlan pairs_within_rows(const Array& row_offsets);

}  // namespace xp
