// This file gives the rows of matrix products: term by term, by a dense matrix, or as a sum over
// all positions.

#include "primitives/composition.hpp"
#include "program/streaming/table_builder.hpp"

namespace xp::detail::program {

using namespace primitives;
using kernels::StreamRole;

Array TableBuilder::factor_table(int k, const Shape& batch) {
  const Array table = operand_table(k);
  const Array matrices = broadcast_to(table, joined(batch, {table.extent(-2), table.extent(-1)}));
  return k == 0 ? matrices : matrix_transpose(matrices);
}

TableBuilder::Entries TableBuilder::product_by_terms(const Shape& batch) {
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

Array TableBuilder::product() {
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
    spend(inner * columns / product_entries_for_a_row);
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

void TableBuilder::add_outer_products() {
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

}  // namespace xp::detail::program
