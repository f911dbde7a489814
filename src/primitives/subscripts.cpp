#include "primitives/subscripts.hpp"

#include <algorithm>
#include <vector>

#include "kernels/shared/line_tools.hpp"
#include "primitives/composition.hpp"
#include "primitives/copies.hpp"
#include "primitives/creation.hpp"
#include "primitives/indices.hpp"

namespace xp::detail::primitives {
namespace {

// Returns the shape of what the indices, which are the operands from `first` on, pick from x.
Shape picked_shape(const char* call, Operands operands, int first) {
  Shape shape;
  for (int k = first; k < operands.size(); ++k)
    shape = broadcast_pair(call, shape, operands[k].shape());
  const Array& x = operands[0];
  return joined(shape, slice_axes(x.shape(), operands.size() - first, x.ndim()));
}

// Shows x as a table that has a row at every address within the reach of the indexed axes, so that
// one array of addresses stands for all the indices. The table may overlap itself.
struct AddressedRows {
  AddressedRows(const Array& x, Operands operands, int first) {
    const int indexed = operands.size() - first;
    const Shape leading = slice_axes(x.shape(), 0, indexed);
    const Span span = size_of("", leading) == 0 ? Span{0, -1} : span_of(leading, x.strides());
    rows = operands[first] * x.strides()[0];
    for (int axis = 1; axis < indexed; ++axis)
      rows = rows + operands[first + axis] * x.strides()[axis];
    rows = reshape(span.first == 0 ? rows : rows - span.first, {-1});
    table = restride(x, joined({span.size()}, slice_axes(x.shape(), indexed, x.ndim())),
                     joined({1}, slice_axes(x.strides(), indexed, x.ndim())),
                     x.size() == 0 ? 0 : span.first);
  }

  Array table;
  Array rows;
};

OperandSet positions_from(int first) {
  OperandSet positions;
  for (int k = first; k < first + max_rank; ++k) positions = positions.with(k);
  return positions;
}

std::vector<Array> saved_from(const Pass& pass, int first) {
  std::vector<Array> indices;
  for (int k = first; k < pass.operand_count(); ++k) indices.push_back(pass.operand(k));
  return indices;
}

// Appends axes of extent 1, so that an array over leading axes broadcasts along the others.
Array with_rank(const Array& leading, int rank) {
  Shape shape = leading.shape();
  while (shape.size() < rank) shape.push_back(1);
  return reshape(leading, shape);
}

// In a program, `count` may be a size that proves to be 1, and that one row then gets them all.
Array marked_rows(const Array& g, const Array& mask, Extent count) {
  Array rows = g(mask);
  if (extent_of(rows, 0) == count) return rows;
  const Call call(gradient_call, {{"a gradient", &g}});
  const Array sources = minimum(iota(call, extent_of(rows, 0)), scalar_of(count - 1));
  return segment(Segment::sum, rows, {sources}, count.code(), {}, {});
}

bool is_one_row(const Shape& values, const Shape& row) { return values.empty() || values == row; }

}  // namespace

Array picked(const Call& call, const Array& x, const std::vector<Array>& indices) {
  std::vector<const Array*> operands = addresses_of(indices);
  operands.insert(operands.begin(), &x);
  return apply(call, Pick{}, std::span<const Array* const>(operands));
}

void put(const Call& call, const Array& x, const Array& values, const std::vector<Array>& indices) {
  std::vector<const Array*> operands = addresses_of(indices);
  operands.insert(operands.begin(), {&x, &values});
  apply(call, Put{}, std::span<const Array* const>(operands), in_place_of(x));
}

ArrayType ResolveIndices::infer(const char* call, Operands operands) {
  require_integers(call, "index", operands[0]);
  return {int64, operands[0].shape()};
}

Array ResolveIndices::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const IndexSummary summary = kernels::summarize(call, operands[0]);
  Indexer(call, "index", operands[0], {}, "the array", axis, extent).verify(summary);
  const Array index = cast_to(operands[0], int64);
  return summary.lowest < 0 ? where(index < 0, index + extent, index) : index;
}

ArrayType Pick::infer(const char* call, Operands operands) {
  return {operands[0].dtype(), picked_shape(call, operands, 1)};
}

Array Pick::evaluate(Evaluation& evaluation, Operands operands) {
  const AddressedRows source(operands[0], operands, 1);
  return reshape(take_valid(source.table, source.rows, 0), evaluation.type().shape);
}

Saves Pick::saves(OperandSet /*needs*/) { return {.operands = positions_from(1)}; }

void Pick::vjp(Pass& pass) {
  const Shape& shape = pass.shape(0);
  const int indexed = pass.operand_count() - 1;
  const Call call(gradient_call, {{"a gradient", &pass.gradient()}});
  // Picking from the rows' own numbers tells which row each term belongs to.
  const Shape leading = slice_axes(shape, 0, indexed);
  const int64_t count = size_of(call.name(), leading);
  const Array rows =
      reshape(picked(call, reshape(iota(call, count), leading), saved_from(pass, 1)), {-1});
  const Array terms =
      reshape(pass.gradient(), joined(rows.shape(), slice_axes(shape, indexed, shape.size())));
  pass.add(0,
           reshape(segment(Segment::sum, terms, {rows}, count, {Indices::unchecked}, {}), shape));
}

ArrayType Put::infer(const char* call, Operands operands) {
  const Shape shape = picked_shape(call, operands, 2);
  if (operands[1].shape() != shape) {
    fail<ShapeError>(call, "values has shape ", operands[1].shape(),
                     ", but the selection has shape ", shape);
  }
  return {operands[0].dtype(), operands[0].shape()};
}

Array Put::evaluate(Evaluation& evaluation, Operands operands) {
  const Call& call = evaluation.call();
  Array y = result_holding(evaluation, operands[0]);
  const AddressedRows target(y, operands, 2);
  const Array updates =
      reshape(operands[1], with_extent(target.table.shape(), 0, target.rows.size()));
  const Array order = argsort(target.rows);
  kernels::assign_sorted(call, target.table, take_valid(target.rows, order, 0), order,
                         apart_from(call, updates, y));
  return y;
}

Saves Put::saves(OperandSet /*needs*/) { return {.operands = positions_from(2)}; }

// The work is proportional to the values written, and not to x, if the gradient can be donated.
void Put::vjp(Pass& pass) {
  Array g = pass.take_gradient();
  const Call call(gradient_call, {{"a gradient", &g}});
  const std::vector<Array> indices = saved_from(pass, 2);
  const Shape& written = pass.shape(1);
  if (pass.needs(1)) {
    // The same assignment, on the values' own numbers, shows which of them stayed.
    const auto indexed = static_cast<int>(indices.size());
    const Shape of_indices = slice_axes(written, 0, written.size() - (g.ndim() - indexed));
    const Array numbers = reshape(iota(call, size_of(call.name(), of_indices)), of_indices);
    const Array owners =
        apply(call, Full{slice_axes(g.shape(), 0, indexed), int64, std::nullopt}, {});
    put(call, owners, numbers, indices);
    const Array stayed = picked(call, owners, indices) == numbers;
    pass.add(1, where(with_rank(stayed, written.size()), picked(call, g, indices), 0));
  }
  if (!pass.needs(0)) return;
  g = donated_or_copied(std::move(g));
  put(call, g, broadcast_to(owned_number({}, g.dtype()), written), indices);
  pass.add(0, std::move(g));
}

ArrayType PutMasked::infer(const char* call, Operands operands) {
  const Array& x = operands[0];
  const Array& mask = operands[1];
  const Array& values = operands[2];
  if (mask.dtype() != bool_)
    fail<TypeError>(call, "mask must hold bool, but has dtype ", mask.dtype());
  if (mask.ndim() > x.ndim() || slice_axes(x.shape(), 0, mask.ndim()) != mask.shape()) {
    fail<ShapeError>(call, "mask of shape ", mask.shape(),
                     " does not match the leading axes of x, of shape ", x.shape());
  }
  require_widens(call, "values", values, "x", x);
  const Shape row = slice_axes(x.shape(), mask.ndim(), x.ndim());
  if (!is_one_row(values.shape(), row) && slice_axes(values.shape(), 1, values.ndim()) != row) {
    fail<ShapeError>(call, "values has shape ", values.shape(),
                     ", but must be a scalar, one row of shape ", row,
                     " or one such row for each true entry");
  }
  return {x.dtype(), x.shape()};
}

Array PutMasked::evaluate(Evaluation& evaluation, Operands operands) {
  const Call& call = evaluation.call();
  const Array& given = operands[2];
  Array y = result_holding(evaluation, operands[0]);
  const Array mask = apart_from(call, operands[1], y);
  const Shape row = slice_axes(y.shape(), mask.ndim(), y.ndim());
  const Array rows =
      given.dtype() == y.dtype() ? apart_from(call, given, y) : copy_of(call, given, y.dtype());
  if (is_one_row(given.shape(), row)) {
    kernels::assign_row(call, y, mask, stretch_to(rows, row));
  } else if (rows.shape()[0] == 1) {
    kernels::assign_row(call, y, mask, first_slice(rows));
  } else if (const int64_t selected = kernels::assign_rows(call, y, mask, rows);
             selected != rows.shape()[0]) {
    fail<ShapeError>(call.name(), "mask has ", selected, " true entries, but values of shape ",
                     given.shape(), " has ", rows.shape()[0], " rows");
  }
  return y;
}

void PutMasked::vjp(Pass& pass) {
  Array g = pass.take_gradient();
  const Array mask = pass.operand(1);
  if (pass.needs(2)) {
    const Shape& values = pass.shape(2);
    const bool repeats = is_one_row(values, slice_axes(g.shape(), mask.ndim(), g.ndim())) ||
                         extent_of(values, 0) == 1;
    pass.add(2, repeats ? where(with_rank(mask, g.ndim()), g, 0)
                        : marked_rows(g, mask, extent_of(values, 0)));
  }
  if (!pass.needs(0)) return;
  g = donated_or_copied(std::move(g));
  setitem_at(g, mask, {{}, 0});
  pass.add(0, std::move(g));
}

}  // namespace xp::detail::primitives
