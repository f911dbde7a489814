// This file gives the rows of gathers and scatters, and of the checks of their indices.

#include <algorithm>

#include "primitives/gathers.hpp"
#include "program/frame.hpp"
#include "program/own_primitives.hpp"
#include "program/streaming/table_builder.hpp"

namespace xp::detail::program {

using namespace primitives;
using kernels::StreamRole;

// The gather that is the scatter's gradient tells which element each value goes to.
Array TableBuilder::scattered_among_rows(const Primitive& gather) {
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

Array TableBuilder::index_table(int k) {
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

TableBuilder::Entries TableBuilder::spread_indices(const Shape& shape, int axis) {
  const Array table = index_table(1);
  return entries_in(table.ndim() == 1 ? along_axis(table, shape, axis)
                                      : broadcast_to(table, shape));
}

Array TableBuilder::gathered() {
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

int TableBuilder::source_of_indices(RowId row) const {
  while (rows_[row].kind == Row::Kind::resolve) row = rows_[row].operands[0];
  return rows_[row].kind == Row::Kind::read && rows_[row].operands[0] == no_row ? rows_[row].place
                                                                                : -1;
}

void TableBuilder::add_scatter(int values, Combine combine) {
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

}  // namespace xp::detail::program
