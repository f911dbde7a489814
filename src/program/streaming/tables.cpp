#include "program/streaming/tables.hpp"

#include <algorithm>
#include <numeric>

#include "primitives/elementwise.hpp"
#include "primitives/gathers.hpp"
#include "primitives/products.hpp"
#include "primitives/scatters.hpp"
#include "primitives/segments.hpp"
#include "primitives/subscripts.hpp"
#include "program/frame.hpp"
#include "program/own_primitives.hpp"
#include "program/streaming/table_builder.hpp"

namespace xp::detail::program {

using namespace primitives;
using kernels::StreamRole;

std::vector<int32_t> TableBuilder::numbers_in(const Array& table) {
  const Array dense = contiguous(table);
  return {data_of<int32_t>(dense), data_of<int32_t>(dense) + dense.size()};
}

RowGraph TableBuilder::build() {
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

RowLayout TableBuilder::layout(ValueId value) const {
  const Shape& shape = graph_[value].type.shape;
  return outline_.is_flat ? flat_layout(shape) : *layout_of(shape);
}

void TableBuilder::spend(int64_t count) {
  budget_ -= count;
  if (budget_ < 0) fail<ValueError>(program_call, "the regions have too many rows");
}

Array TableBuilder::numbered(const Shape& shape, int64_t first) {
  const Array table = call_.allocate(shape, int32);
  spend(table.size());
  std::iota(data_of<int32_t>(table), data_of<int32_t>(table) + table.size(),
            static_cast<int32_t>(first));
  return table;
}

Array TableBuilder::table_from(const Entries& entries, const Shape& shape) {
  Array table = numbered(shape, std::ssize(entries_));
  entries_.insert(entries_.end(), entries.begin(), entries.end());
  return table;
}

TableBuilder::Entries TableBuilder::entries_in(const Array& table) {
  spend(table.size());
  Entries entries;
  entries.reserve(static_cast<std::size_t>(table.size()));
  for (const int32_t number : numbers_in(table)) entries.push_back(entries_[number]);
  for (const auto [row, factor] : entries) {
    if (row != no_row && rows_[row].kind == Row::Kind::product)
      spend(std::ssize(rows_.products[rows_[row].place].inputs) / product_inputs_for_a_row);
  }
  return entries;
}

Array TableBuilder::uniform_table(ValueId value) {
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

Array TableBuilder::loaded_table(ValueId value) {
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

Array TableBuilder::operand_table(int k, DType as_dtype) {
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

// A product with a zero is dropped only where the zero is one entry among others. An operand that
// is zero as a whole is multiplied, so that x * 0 still shows a NaN in x.
bool TableBuilder::drops_zeros(const Entries& a, const Entries& b) {
  return !std::ranges::all_of(a, &Scaled::is_zero) && !std::ranges::all_of(b, &Scaled::is_zero);
}

Array TableBuilder::table_of_member() {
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

Array TableBuilder::mapped(Function function, DType computed) {
  const Shape shape = row_shape();
  std::array<Entries, 3> operands;
  for (int k = 0; k < 3; ++k) {
    operands[k] =
        k < arity(function)
            ? entries_in(broadcast_to(operand_table(k, input_dtype(function, k, computed)), shape))
            : operands[0];
  }
  const bool drops = drops_zeros(operands[0], operands[1]);
  return generated(shape, [&](int64_t i) {
    const Scaled entry =
        rows_.mapped(function, computed, {operands[0][i], operands[1][i], operands[2][i]}, drops);
    if (function == Function::add || function == Function::subtract) rows_.keep_in_order(entry.row);
    return entry;
  });
}

Array TableBuilder::counted(const IntegerSequence& sequence) {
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

TableBuilder::Entries TableBuilder::reduced(const Reduce& reduce) {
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

Array TableBuilder::scanned(const Scan& scan) {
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

std::vector<RowId> TableBuilder::rows_in(const Entries& entries) {
  std::vector<RowId> rows;
  rows.reserve(entries.size());
  for (const Scaled entry : entries) rows.push_back(rows_.row_of(entry, dtype()));
  return rows;
}

void TableBuilder::add_store() {
  const RowLayout rows = layout(value_);
  const int place = rows_.add_place({StreamRole::store, value_, rows.axis, rows.width()});
  rows_.writes.push_back(
      {place, 0, rows_in(entries_in(moveaxis(tables_.at(value_), rows.axis, 0)))});
}

void TableBuilder::add_totals(const Entries& entries, Combine combine) {
  const int place = rows_.add_place({.role = StreamRole::total,
                                     .value = value_,
                                     .width = std::ssize(entries),
                                     .combine = combine});
  rows_.writes.push_back({place, 0, rows_in(entries)});
}

void TableBuilder::add_sink() {
  if (const auto* reduce = operation().as<Reduce>()) {
    return add_totals(reduced(*reduce), reduce->function == Function::add       ? Combine::sum
                                        : reduce->function == Function::maximum ? Combine::maximum
                                                                                : Combine::minimum);
  }
  if (operation().as<MatrixProduct>() != nullptr) return add_outer_products();
  if (const auto* by = operation().as<BySegment>())
    return add_scatter(0, by->kind == Segment::sum ? Combine::sum : Combine::maximum);
  const auto* scatter = operation().as<Scatter>();
  add_scatter(2, scatter != nullptr ? scatter->kind : Combine::sum);
}

RowGraph rows_of_region(const Graph& graph, const std::vector<Verdict>& verdicts,
                        const RegionOutline& outline, int64_t& budget) {
  return TableBuilder(graph, verdicts, outline, budget).build();
}

}  // namespace xp::detail::program
