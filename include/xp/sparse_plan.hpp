#pragma once

// SparsePlan, the checked CRS graph that the products of xp/attention.hpp take, and
// pairs_within_rows, which makes one.

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "xp/array.hpp"

namespace xp {

class NeighbourGraph;

/// The options of SparsePlan's constructors.
struct SparsePlanOptions {
  /// Fixes the graph's width. Unset, the graph is square, or as wide as its columns need if that is
  /// more. Operands may then have any number of rows that its columns stay within.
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

/// Holds a CRS graph, checked once for many sparse products, which then fence only to build the
/// transpose or to check a `.row_order`. It holds its own copy of the graph, and keeps the
/// transpose once a call has needed it. Copies share both.
class SparsePlan {
 public:
  /// Checks and copies a graph of rank-1 integers of any dtype, which fences. There may be 2^31 - 1
  /// rows and columns at most. Throws a ValueError for more, for a negative column, or unless the
  /// offsets rise from 0 to the number of entries without falling. A column at or past
  /// `.num_columns` is an IndexError.
  SparsePlan(const Array& row_offsets, const Array& column_indices,
             const SparsePlanOptions& options = {});

  /// Makes a square plan that shares the memory of a NeighbourGraph, and needs no check.
  template <std::same_as<NeighbourGraph> G>
  SparsePlan(const G& graph) : SparsePlan(square(graph.offsets(), graph.neighbours())) {}

  /// Checks and copies a Kokkos Kernels graph, and throws as the first constructor does.
  template <detail::CrsGraph G>
  SparsePlan(const G& graph, const SparsePlanOptions& options = {})
      : SparsePlan(Array(graph.row_map), Array(graph.entries), options) {}

  /// Checks and copies the graph of a KokkosSparse::CrsMatrix, whose width it takes.
  template <class M>
    requires detail::CrsGraph<decltype(M::graph)>
  SparsePlan(const M& matrix) : SparsePlan(matrix.graph, {matrix.numCols()}) {}

  /// Returns the number of rows.
  std::int64_t num_rows() const { return offsets().size() - 1; }
  /// Returns the graph's width; see SparsePlanOptions.
  std::int64_t num_columns() const;
  /// Returns the number of stored entries.
  std::int64_t num_entries() const { return columns().size(); }

  /// Returns where each row's entries start, and their total, as (rows + 1) int64, read-only.
  const Array& offsets() const;
  /// Returns the column of each entry, as (entries) int32, read-only.
  const Array& columns() const;

  /// Returns the graph with rows and columns exchanged. Each row lists its columns in rising order.
  /// The first call that needs the transpose builds it, and fences.
  SparsePlan transpose() const;
  /// Returns the entry of this graph that each entry of the transpose stands for, as (entries)
  /// int64, read-only. It is built with the transpose.
  const Array& transpose_order() const;

 private:
  friend struct detail::SparseState;
  explicit SparsePlan(std::shared_ptr<const detail::SparseState> state)
      : state_(std::move(state)) {}
  static SparsePlan square(const Array& offsets, const Array& columns);

  std::shared_ptr<const detail::SparseState> state_;
};

/// Returns the graph whose rows and columns are the entries of the rows that `row_offsets`
/// describes, and which joins any two entries of one row, each to itself too: the pairs of edges of
/// each atom. Throws a ValueError unless the offsets start at 0, never fall, and end at 2^31 - 1 or
/// less. Fences.
SparsePlan pairs_within_rows(const Array& row_offsets);

}  // namespace xp
