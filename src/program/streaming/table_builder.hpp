#pragma once

// This class does the work of tables.hpp. Its members are defined in three files, by the kind of
// operation.

#include <map>
#include <utility>
#include <vector>

#include "primitives/creation.hpp"
#include "primitives/reductions.hpp"
#include "primitives/scans.hpp"
#include "program/streaming/tables.hpp"

namespace xp::detail::program {

/// A table is an array of int32 on the host, each of which numbers one of `entries_`. Entry 0 is
/// zero in every dtype, which is also what a gather gives for padding.
class TableBuilder {
 public:
  TableBuilder(const Graph& graph, const std::vector<Verdict>& verdicts,
               const RegionOutline& outline, int64_t& budget)
      : graph_(graph), verdicts_(verdicts), outline_(outline), budget_(budget) {}

  RowGraph build();

 private:
  using Entries = std::vector<Scaled>;

  /// The host cuts a dense product into blocks, each of which lists its rows again, and whatever
  /// uses a column may wait for a block of every few inputs. These convert both into the budget.
  static constexpr int64_t product_entries_for_a_row = 64;
  static constexpr int64_t product_inputs_for_a_row = 128;

  const Operation& operation() const { return graph_[value_]; }
  DType dtype() const { return operation().type.dtype; }
  const Operation& operand(int k) const { return graph_[operation().operands[k]]; }
  Shape row_shape() const { return layout(value_).row_shape; }
  template <class Make>
  Array generated(const Shape& shape, const Make& make) {
    Entries entries(static_cast<std::size_t>(size_of(program_call, shape)));
    for (int64_t k = 0; k < std::ssize(entries); ++k) entries[k] = make(k);
    return table_from(entries, shape);
  }
  Array operand_table(int k) { return operand_table(k, dtype()); }

  // These are in tables.cpp.
  static std::vector<int32_t> numbers_in(const Array& table);
  RowLayout layout(ValueId value) const;
  void spend(int64_t count);
  /// Returns a table in which each element is its own position, plus `first`.
  Array numbered(const Shape& shape, int64_t first = 0);
  Array table_from(const Entries& entries, const Shape& shape);
  Entries entries_in(const Array& table);
  /// Returns the table of a value that is the same at every position.
  Array uniform_table(ValueId value);
  Array loaded_table(ValueId value);
  Array operand_table(int k, DType as_dtype);
  static bool drops_zeros(const Entries& a, const Entries& b);
  Array table_of_member();
  Array mapped(Function function, DType computed);
  Array counted(const primitives::IntegerSequence& sequence);
  /// Returns an entry for each element of the result.
  Entries reduced(const primitives::Reduce& reduce);
  Array scanned(const primitives::Scan& scan);
  std::vector<RowId> rows_in(const Entries& entries);
  void add_store();
  void add_totals(const Entries& entries, Combine combine);
  void add_sink();

  // These are in indexed_tables.cpp.
  Array scattered_among_rows(const Primitive& gather);
  /// Returns the checked indices. Operations with equal rules share one check.
  Array index_table(int k);
  /// Lays indices of rank 1 along an axis, and repeats any indices to fill the shape.
  Entries spread_indices(const Shape& shape, int axis);
  Array gathered();
  /// Returns the place that indices were read from as they are, or -1.
  int source_of_indices(RowId row) const;
  void add_scatter(int values, Combine combine);

  // These are in product_tables.cpp.
  /// Returns the matrices of a factor for the whole batch, with the inner axis last.
  Array factor_table(int k, const Shape& batch);
  Entries product_by_terms(const Shape& batch);
  Array product();
  void add_outer_products();

  const Graph& graph_;
  const std::vector<Verdict>& verdicts_;
  const RegionOutline& outline_;
  int64_t& budget_;
  Call call_{program_call, {}};
  RowGraph rows_;
  /// This is the member in hand.
  ValueId value_ = no_value;
  Entries entries_{Scaled{}};
  std::map<ValueId, Array> tables_;
  std::map<std::pair<int64_t, Negative>, int> checks_;
};

}  // namespace xp::detail::program
