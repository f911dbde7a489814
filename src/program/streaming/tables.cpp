#include "program/streaming/tables.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "primitives/creation.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/gathers.hpp"
#include "primitives/products.hpp"
#include "primitives/reductions.hpp"
#include "primitives/scans.hpp"
#include "primitives/scatters.hpp"
#include "primitives/segments.hpp"
#include "primitives/subscripts.hpp"
#include "program/frame.hpp"
#include "program/own_primitives.hpp"

namespace xp::detail::program {
namespace {

using namespace primitives;
using kernels::StreamRole;
using Entries = std::vector<Scaled>;

std::vector<int32_t> numbers_in(const Array& table) {
  const Array dense = contiguous(table);
  return {data_of<int32_t>(dense), data_of<int32_t>(dense) + dense.size()};
}

// A table is an array of int32 on the host, each of which numbers one of `entries_`. Entry 0 is
// zero in every dtype, which is also what a gather gives for padding.
class TableBuilder {
 public:
  TableBuilder(const Graph& graph, const std::vector<Verdict>& verdicts,
               const RegionOutline& outline, int64_t& budget)
      : graph_(graph), verdicts_(verdicts), outline_(outline), budget_(budget) {}

  RowGraph build() {
    for (const ValueId value : outline_.members) {
      value_ = value;
      if (verdicts_[value].is_sink) {
        add_sink();
        continue;
      }
      tables_.emplace(value, table_of_member());
      if (std::ranges::count(outline_.results, value) > 0) add_store();
    }
    return std::move(rows_);
  }

 private:
  const Operation& operation() const { return graph_[value_]; }
  DType dtype() const { return operation().type.dtype; }
  const Operation& operand(int k) const { return graph_[operation().operands[k]]; }
  RowLayout layout(ValueId value) const {
    const Shape& shape = graph_[value].type.shape;
    return outline_.is_flat ? flat_layout(shape) : *layout_of(shape);
  }
  Shape row_shape() const { return layout(value_).row_shape; }

  void spend(int64_t count) {
    budget_ -= count;
    if (budget_ < 0) fail<ValueError>(program_call, "the regions have too many rows");
  }

  // Returns a table in which each element is its own position, plus `first`.
  Array numbered(const Shape& shape, int64_t first = 0) {
    const Array table = call_.allocate(shape, int32);
    spend(table.size());
    std::iota(data_of<int32_t>(table), data_of<int32_t>(table) + table.size(),
              static_cast<int32_t>(first));
    return table;
  }
  Array table_from(const Entries& entries, const Shape& shape) {
    Array table = numbered(shape, std::ssize(entries_));
    entries_.insert(entries_.end(), entries.begin(), entries.end());
    return table;
  }
  template <class Make>
  Array generated(const Shape& shape, const Make& make) {
    Entries entries(static_cast<std::size_t>(size_of(program_call, shape)));
    for (int64_t k = 0; k < std::ssize(entries); ++k) entries[k] = make(k);
    return table_from(entries, shape);
  }
  Entries entries_in(const Array& table) {
    spend(table.size());
    Entries entries;
    entries.reserve(static_cast<std::size_t>(table.size()));
    for (const int32_t number : numbers_in(table)) entries.push_back(entries_[number]);
    return entries;
  }

  // Returns the table of a value that is the same at every position.
  Array uniform_table(ValueId value) {
    const Operation& source = graph_[value];
    const auto& [type, shape] = source.type;
    if (source.as<Broadcast>() != nullptr && graph_[source.operands[0]].constant)
      return broadcast_to(uniform_table(source.operands[0]), shape);
    if (const std::optional<Array>& constant = source.constant) {
      return generated(shape, [&, type = type](int64_t k) {
        return rows_.entry_for(type, bytes_of(*constant) + k * itemsize(type));
      });
    }
    const int place = rows_.add_place({StreamRole::read, value, 0, size_of(program_call, shape)});
    return generated(shape, [&, type = type](int64_t k) {
      return Scaled{
          rows_.add({.kind = Row::Kind::uniform, .dtype = type, .place = place, .element = k}), 1};
    });
  }

  Array loaded_table(ValueId value) {
    const RowLayout rows = layout(value);
    const int place = rows_.add_place({StreamRole::read, value, rows.axis, rows.width()});
    const Shape moved = moveaxis(numbered(rows.row_shape), rows.axis, 0).shape();
    const Array table = generated(moved, [&](int64_t k) {
      return Scaled{rows_.add({.kind = Row::Kind::read,
                               .dtype = graph_[value].type.dtype,
                               .place = place,
                               .element = k}),
                    1};
    });
    return moveaxis(table, 0, rows.axis);
  }

  Array operand_table(int k, DType as_dtype) {
    const ValueId value = operation().operands[k];
    Array table;
    if (takes_rows(graph_, value_, verdicts_[value_], k)) {
      if (!tables_.contains(value)) tables_.emplace(value, loaded_table(value));
      table = tables_.at(value);
    } else {
      table = uniform_table(value);
      if (table.size() == 1 && !verdicts_[value_].is_sink && layout(value_).is_flat)
        table = reshape(table, {});
    }
    const DType own = operand(k).type.dtype;
    if (own == as_dtype) return table;
    const Entries entries = entries_in(table);
    return generated(table.shape(),
                     [&](int64_t i) { return rows_.converted(entries[i], own, as_dtype); });
  }
  Array operand_table(int k) { return operand_table(k, dtype()); }

  // A product with a zero is dropped only where the zero is one entry among others. An operand that
  // is zero as a whole is multiplied, so that x * 0 still shows a NaN in x.
  static bool drops_zeros(const Entries& a, const Entries& b) {
    return !std::ranges::all_of(a, &Scaled::is_zero) && !std::ranges::all_of(b, &Scaled::is_zero);
  }

  Array table_of_member() {
    const Operation& op = operation();
    if (const auto* map = op.as<Map>()) return mapped(map->function, map->dtype);
    if (op.as<FlatRoot>() != nullptr) return mapped(Function::sqrt, dtype());
    if (op.as<Convert>() != nullptr) return operand_table(0);
    if (op.as<Reshape>() != nullptr) return reshape(operand_table(0), row_shape());
    if (op.as<Broadcast>() != nullptr) return broadcast_to(operand_table(0), row_shape());
    if (op.as<ResolveIndices>() != nullptr) return index_table(0);
    if (op.as<MatrixProduct>() != nullptr) return product();
    if (const auto* sequence = op.as<IntegerSequence>()) return counted(*sequence);
    if (const auto* scan = op.as<Scan>()) return scanned(*scan);
    if (const auto* reduce = op.as<Reduce>()) return table_from(reduced(*reduce), row_shape());
    if (const auto* scatter = op.as<Scatter>())
      return scattered_among_rows(PrimitiveOf(Gather{0, scatter->indexing}));
    if (const auto* scatter = op.as<ScatterAlong>())
      return scattered_among_rows(PrimitiveOf(GatherAlong{scatter->axis, scatter->indexing}));
    if (verdicts_[value_].whole_operand == 0) return gathered();

    const bool has_indices = op.as<Gather>() != nullptr || op.as<GatherAlong>() != nullptr;
    std::vector<Array> tables;
    tables.reserve(op.operands.size());
    for (int k = 0; k < std::ssize(op.operands); ++k)
      tables.push_back(has_indices && k == 1 ? *operand(k).constant : operand_table(k));
    const std::vector<const Array*> addresses = addresses_of(tables);
    spend(layout(value_).width());
    return apply_erased(call_, *op.primitive, addresses, {});
  }

  Array mapped(Function function, DType computed) {
    const Shape shape = row_shape();
    std::array<Entries, 3> operands;
    for (int k = 0; k < 3; ++k) {
      operands[k] = k < arity(function)
                        ? entries_in(broadcast_to(
                              operand_table(k, input_dtype(function, k, computed)), shape))
                        : operands[0];
    }
    const bool drops = drops_zeros(operands[0], operands[1]);
    return generated(shape, [&](int64_t i) {
      return rows_.mapped(function, computed, {operands[0][i], operands[1][i], operands[2][i]},
                          drops);
    });
  }

  Array counted(const IntegerSequence& sequence) {
    const int64_t group = row_shape()[0];
    const auto number = [&](uint64_t bits) {
      return Scaled{rows_.constant(int64, static_cast<int64_t>(bits)), 1};
    };
    Scaled steps{rows_.add({Row::Kind::position, int64}), 1};
    const uint64_t step = sequence.step * static_cast<uint64_t>(group);
    if (step != 1) steps = rows_.mapped(Function::multiply, int64, {steps, number(step)});
    return generated({group}, [&](int64_t k) {
      const uint64_t start = sequence.start + sequence.step * static_cast<uint64_t>(k);
      return rows_.converted(
          start == 0 ? steps : rows_.mapped(Function::add, int64, {steps, number(start)}), int64,
          dtype());
    });
  }

  // Returns an entry for each element of the result.
  Entries reduced(const Reduce& reduce) {
    const Array table = operand_table(0);
    const Shape axes = layout(operation().operands[0]).is_flat ? Shape{0} : reduce.axes;
    Shape last;
    for (int k = 0; k < axes.size(); ++k) last.push_back(k - axes.size());
    const Entries entries = entries_in(moveaxis(table, axes, last));
    const int64_t count = count_along(program_call, table.shape(), axes).code();
    Entries totals;
    for (int64_t k = 0; k < std::ssize(entries); ++k) {
      if (k % count == 0) {
        totals.push_back(entries[k]);
      } else {
        totals.back() = rows_.mapped(reduce.function, dtype(), {totals.back(), entries[k]});
      }
    }
    return totals;
  }

  Array scanned(const Scan& scan) {
    const Array lines = moveaxis(operand_table(0), scan.axis, -1);
    const Entries entries = entries_in(lines);
    const int64_t length = lines.extent(-1);
    const ElementBytes start =
        ScalarAccess::element(scan.function == Function::multiply, program_call, "", dtype());
    Entries totals;
    for (int64_t k = 0; k < std::ssize(entries); ++k) {
      if (k % length == 0 && scan.includes_initial)
        totals.push_back(rows_.entry_for(dtype(), reinterpret_cast<const char*>(start.bytes)));
      totals.push_back(k % length == 0
                           ? entries[k]
                           : rows_.mapped(scan.function, dtype(), {totals.back(), entries[k]}));
    }
    const Shape shape = with_extent(lines.shape(), lines.ndim() - 1, row_shape()[scan.axis]);
    return moveaxis(table_from(totals, shape), -1, scan.axis);
  }

  // The gather that is the scatter's gradient tells which element each value goes to.
  Array scattered_among_rows(const Primitive& gather) {
    Entries sums = entries_in(operand_table(0));
    const Array values = operand_table(2);
    const Array places = numbered(row_shape(), 1);
    const Array& given = *operand(1).constant;
    const Array indices =
        as<Gather>(&gather) != nullptr ? given : broadcast_to(given, values.shape());
    const std::vector<int32_t> targets =
        numbers_in(apply_erased(call_, gather, {&places, &indices}, {}));
    const Entries terms = entries_in(values);
    const Function function = dtype() == bool_ ? Function::logical_or : Function::add;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      if (targets[k] > 0)
        sums[targets[k] - 1] = rows_.mapped(function, dtype(), {sums[targets[k] - 1], terms[k]});
    }
    return table_from(sums, row_shape());
  }

  // Returns the checked indices. Operations with equal rules share one check.
  Array index_table(int k) {
    const IndexUse use = *index_use(graph_, operation());
    const auto [check, is_new] = checks_.try_emplace({use.extent.code(), use.negative}, 0);
    if (is_new) check->second = rows_.add_place({StreamRole::check, value_});
    const DType own = operand(k).type.dtype;
    const Array table = operand_table(k, own);
    const Entries entries = entries_in(table);
    return generated(table.shape(), [&, place = check->second](int64_t i) {
      RowId given = rows_.row_of(entries[i], own);
      // A cast that only widens the indices changes none of them.
      if (rows_[given].kind == Row::Kind::convert && rows_[rows_[given].operands[0]].dtype == int32)
        given = rows_[given].operands[0];
      if (rows_[given].kind == Row::Kind::resolve && rows_[given].place == place)
        return Scaled{given, 1};
      return Scaled{rows_.add({.kind = Row::Kind::resolve,
                               .dtype = int64,
                               .operands = {given, no_row, no_row, no_row},
                               .place = place}),
                    1};
    });
  }

  // Lays indices of rank 1 along an axis, and repeats any indices to fill the shape.
  Entries spread_indices(const Shape& shape, int axis) {
    const Array table = index_table(1);
    return entries_in(table.ndim() == 1 ? along_axis(table, shape, axis)
                                        : broadcast_to(table, shape));
  }

  Array gathered() {
    const RowLayout rows = layout(value_);
    const Entries indices = spread_indices(rows.row_shape, rows.axis);
    const Shape one = with_extent(operand(0).type.shape, rows.axis, 1);
    // All rows of a table that repeats are alike, as those of the gradient of a sum are.
    if (operand(0).as<Broadcast>() != nullptr &&
        index_use(graph_, operation())->negative == Negative::wraps) {
      const ValueId repeated = operand(0).operands[0];
      if (graph_[repeated].constant && broadcasts_to(graph_[repeated].type.shape, one))
        return broadcast_to(uniform_table(repeated), rows.row_shape);
    }
    const int place = rows_.add_place(
        {StreamRole::read, operation().operands[0], rows.axis, size_of(program_call, one)});
    const std::vector<int32_t> elements = numbers_in(broadcast_to(numbered(one), rows.row_shape));
    return generated(rows.row_shape, [&](int64_t k) {
      return Scaled{rows_.add({.kind = Row::Kind::read,
                               .dtype = dtype(),
                               .operands = {indices[k].row, no_row, no_row, no_row},
                               .place = place,
                               .element = elements[k]}),
                    1};
    });
  }

  // Returns the matrices of a factor for the whole batch, with the inner axis last.
  Array factor_table(int k, const Shape& batch) {
    const Array table = operand_table(k);
    const Array matrices = broadcast_to(table, joined(batch, {table.extent(-2), table.extent(-1)}));
    return k == 0 ? matrices : matrix_transpose(matrices);
  }

  Entries product_by_terms(const Shape& batch) {
    const Array left_table = factor_table(0, batch);
    const Array right_table = factor_table(1, batch);
    const Entries left = entries_in(left_table);
    const Entries right = entries_in(right_table);
    const int64_t rows = left_table.extent(-2);
    const int64_t inner = left_table.extent(-1);
    const int64_t columns = right_table.extent(-2);
    const bool drops = drops_zeros(left, right);
    Entries sums(left.size() / inner * columns);
    for (int64_t k = 0; k < std::ssize(sums); ++k) {
      const Scaled* a = &left[k / columns * inner];
      const Scaled* b = &right[(k / columns / rows * columns + k % columns) * inner];
      for (int64_t i = 0; i < inner; ++i) {
        if (drops && (a[i].is_zero() || b[i].is_zero())) continue;
        spend(2);
        sums[k] = rows_.mapped(Function::add, dtype(),
                               {sums[k], rows_.mapped(Function::multiply, dtype(), {a[i], b[i]})});
      }
    }
    return sums;
  }

  Array product() {
    const Shape shape = row_shape();
    const Shape batch = slice_axes(shape, 0, shape.size() - 2);
    const int dense = dense_factor(graph_, value_);
    if (dense < 0) return table_from(product_by_terms(batch), shape);

    // A matrix on the left multiplies the other factor's columns, which gives the transpose.
    const Array lines = factor_table(1 - dense, batch);
    const Entries inputs = entries_in(lines);
    const Shape& stored = operand(dense).type.shape;
    const std::vector<int32_t> matrices =
        numbers_in(broadcast_to(numbered(slice_axes(stored, 0, stored.size() - 2)), batch));
    const int64_t inner = lines.extent(-1);
    const int64_t columns = shape[shape.size() - 2 + dense];
    Entries results;
    for (int64_t line = 0; line * inner < std::ssize(inputs); ++line) {
      const int place = rows_.add_place({.role = StreamRole::matrix,
                                         .value = operation().operands[dense],
                                         .batch = matrices[line / lines.extent(-2)],
                                         .is_transposed = dense == 0});
      for (const Scaled entry : rows_.multiplied(
               place, {&inputs[line * inner], static_cast<std::size_t>(inner)}, columns, dtype()))
        results.push_back(entry);
    }
    const Array table = table_from(results, joined(batch, {lines.extent(-2), columns}));
    return dense == 0 ? matrix_transpose(table) : table;
  }

  std::vector<RowId> rows_in(const Entries& entries) {
    std::vector<RowId> rows;
    rows.reserve(entries.size());
    for (const Scaled entry : entries) rows.push_back(rows_.row_of(entry, dtype()));
    return rows;
  }

  void add_store() {
    const RowLayout rows = layout(value_);
    const int place = rows_.add_place({StreamRole::store, value_, rows.axis, rows.width()});
    rows_.writes.push_back(
        {place, 0, rows_in(entries_in(moveaxis(tables_.at(value_), rows.axis, 0)))});
  }

  void add_totals(const Entries& entries, Combine combine) {
    const int place = rows_.add_place({.role = StreamRole::total,
                                       .value = value_,
                                       .width = std::ssize(entries),
                                       .combine = combine});
    rows_.writes.push_back({place, 0, rows_in(entries)});
  }

  void add_sink() {
    if (const auto* reduce = operation().as<Reduce>()) {
      return add_totals(reduced(*reduce), reduce->function == Function::add ? Combine::sum
                                          : reduce->function == Function::maximum
                                              ? Combine::maximum
                                              : Combine::minimum);
    }
    if (operation().as<MatrixProduct>() != nullptr) return add_outer_products();
    if (const auto* by = operation().as<BySegment>())
      return add_scatter(0, by->kind == Segment::sum ? Combine::sum : Combine::maximum);
    const auto* scatter = operation().as<Scatter>();
    add_scatter(2, scatter != nullptr ? scatter->kind : Combine::sum);
  }

  void add_outer_products() {
    const Shape& shape = operation().type.shape;
    const Shape batch = slice_axes(shape, 0, shape.size() - 2);
    const int64_t height = shape[shape.size() - 2];
    const int64_t width = shape[shape.size() - 1];
    if (height * width < 64) return add_totals(product_by_terms(batch), Combine::sum);
    const int place = rows_.add_place({.role = StreamRole::outer, .value = value_, .width = width});
    // A position has a group of rows along the inner axis, and each of those gives a product.
    const Array lefts = matrix_transpose(factor_table(0, batch));
    const std::vector<RowId> left = rows_in(entries_in(lefts));
    const std::vector<RowId> right = rows_in(entries_in(matrix_transpose(factor_table(1, batch))));
    for (int64_t k = 0; k * height < std::ssize(left); ++k) {
      Write write{place,
                  k / lefts.extent(-2) * height,
                  {&left[k * height], &left[k * height] + height},
                  no_row,
                  height};
      write.rows.insert(write.rows.end(), &right[k * width], &right[k * width] + width);
      rows_.writes.push_back(std::move(write));
    }
  }

  // Returns the place that indices were read from as they are, or -1.
  int source_of_indices(RowId row) const {
    while (rows_[row].kind == Row::Kind::resolve) row = rows_[row].operands[0];
    return rows_[row].kind == Row::Kind::read && rows_[row].operands[0] == no_row ? rows_[row].place
                                                                                  : -1;
  }

  void add_scatter(int values, Combine combine) {
    const Shape shape =
        with_extent(operation().type.shape, 0, layout(operation().operands[1]).row_shape[0]);
    const int64_t width = size_of(program_call, shape) / shape[0];
    const Entries terms = entries_in(broadcast_to(operand_table(values), shape));
    const Entries indices = spread_indices(shape, 0);
    Place place{.role = StreamRole::scatter,
                .value = value_,
                .width = width,
                .combine = combine,
                .indices = source_of_indices(indices[0].row)};
    if (std::ranges::any_of(
            indices, [&](Scaled index) { return source_of_indices(index.row) != place.indices; }))
      place.indices = -1;
    const int number = rows_.add_place(place);
    const SharedFactor scaled = combine == Combine::sum ? rows_.with_shared_factor(terms, dtype())
                                                        : SharedFactor{rows_in(terms), 1};
    for (int64_t k = 0; k < std::ssize(terms); ++k) {
      if (combine == Combine::sum && terms[k].is_zero()) continue;
      const Write* last = rows_.writes.empty() ? nullptr : &rows_.writes.back();
      if (last == nullptr || last->place != number || last->indices != indices[k].row ||
          last->element + std::ssize(last->rows) != k % width)
        rows_.writes.push_back({number, k % width, {}, indices[k].row, 0, scaled.factor});
      rows_.writes.back().rows.push_back(scaled.rows[k]);
    }
  }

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

}  // namespace

RowGraph rows_of_region(const Graph& graph, const std::vector<Verdict>& verdicts,
                        const RegionOutline& outline, int64_t& budget) {
  return TableBuilder(graph, verdicts, outline, budget).build();
}

}  // namespace xp::detail::program
