// sparse_softmax, its backward call, rows_by_length and make_graph.

#include "xp/sparse.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "support/arrays.hpp"
#include "support/instruction_sets.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using Matrix = KokkosSparse::CrsMatrix<double, int, Exec::device_type, void, int>;

constexpr int softmax_ulps = 128;
constexpr std::array offset_dtypes{xp::int32, xp::int64, xp::uint32, xp::uint64};

/// Rows of 2, 0 and 4 entries. The last repeats a column, whose entries each stand alone.
Matrix small_matrix() {
  return Matrix("matrix", 3, 3, 6, vector_of<double>({1, 1, 5, 5, 5, 5}),
                vector_of<int>({0, 2, 2, 6}), vector_of<int>({0, 1, 0, 2, 2, 1}));
}

Values small_softmax() { return {0.5, 0.5, 0.25, 0.25, 0.25, 0.25}; }

template <class Length>
Tensor offsets_from(Random& random, int64_t rows, const Length& length_of) {
  Tensor offsets(random.pick(offset_dtypes), {rows + 1});
  for (int64_t row = 0; row < rows; ++row) {
    offsets.set_real(row + 1, offsets.real(row) + static_cast<long double>(length_of(row)));
  }
  return offsets;
}

Tensor lengths_up_to_70(Random& random, int64_t rows) {
  return offsets_from(random, rows, [](int64_t row) { return row * 37 % 71; });
}

Tensor power_law_lengths(Random& random, int64_t rows) {
  return offsets_from(random, rows, [&](int64_t) { return 3000 / random.between(1, 4000); });
}

int64_t entries_of(const Tensor& offsets) {
  return static_cast<int64_t>(offsets.real(offsets.size() - 1));
}

/// Forward and backward, on operands with the given strides: to a new Array, and in place.
void expect_softmax(Random& random, const Tensor& rows, DType dtype, const Shape& shape,
                    const Strides& strides) {
  SCOPED_TRACE(describe(dtype, shape, "strides", strides, "offsets", rows.dtype()));
  const Array offsets = read_only(upload(rows, random));
  const Tensor logits = random.reals(dtype, shape, -8, 8);
  const Tensor softmax = reference::sparse_softmax(rows, logits, false);
  // Whole numbers make the backward call exact.
  const Tensor outputs = random.whole_numbers(dtype, shape);
  const Tensor slopes = random.whole_numbers(dtype, shape);
  const Tensor gradient = reference::sparse_softmax_backward(rows, outputs, slopes);
  const Array x = upload(logits, strides);
  const Array y = upload(outputs, strides);
  const Array dy = upload(slopes, strides);

  EXPECT_TRUE(is_close(xp::sparse_softmax(offsets, read_only(x)), softmax, softmax_ulps));
  EXPECT_TRUE(is_close(xp::sparse_softmax_backward(offsets, y, dy), gradient, 0));
  const Array out = dirty_out(softmax, random);
  EXPECT_TRUE(is_close(xp::sparse_softmax(offsets, x, xp::out(out)), softmax, softmax_ulps));
  EXPECT_TRUE(is_close(xp::sparse_softmax_backward(offsets, y, dy, xp::out(out)), gradient, 0));
  EXPECT_TRUE(was_written(out, download(out)));
  EXPECT_TRUE(is_close(xp::sparse_softmax(offsets, x, xp::out(x)), softmax, softmax_ulps));
  const Array dx = random.one_in(2) ? y : dy;
  EXPECT_TRUE(is_close(xp::sparse_softmax_backward(offsets, y, dy, xp::out(dx)), gradient, 0));
}

void expect_single_softmax(Random& random, const Tensor& rows) {
  for (const DType dtype : float_dtypes)
    expect_softmax(random, rows, dtype, {entries_of(rows)}, {1});
}

TEST(SparseSoftmax, MatrixInMatrixOutOnOneGraph) {
  const Matrix a = small_matrix();
  const auto p = xp::sparse_softmax(a);
  static_assert(std::is_same_v<decltype(p), const Matrix>);
  EXPECT_EQ(p.graph.row_map.data(), a.graph.row_map.data());
  EXPECT_EQ(p.graph.entries.data(), a.graph.entries.data());
  EXPECT_EQ(p.numRows(), 3);
  EXPECT_EQ(p.numCols(), 3);
  EXPECT_TRUE(has_values(p.values, small_softmax()));
  EXPECT_TRUE(has_values(a.values, {1, 1, 5, 5, 5, 5}));
  EXPECT_TRUE(has_values(xp::sparse_softmax(Exec(), a).values, small_softmax()));
  EXPECT_THROW(xp::sparse_softmax(a, xp::out(small_matrix())), xp::Error);
  xp::sparse_softmax(Exec(), a, xp::out(a));
  EXPECT_TRUE(has_values(a.values, small_softmax()));
}

TEST(SparseSoftmax, BackwardOnMatrices) {
  const Matrix dy = small_matrix();
  const Matrix y = xp::sparse_softmax(dy);
  filled(dy.values, {1, 0, 4, 0, 0, 0});
  const Values expected{0.25, -0.25, 0.75, -0.25, -0.25, -0.25};
  EXPECT_TRUE(has_values(xp::sparse_softmax_backward(Exec(), y, dy).values, expected));
  EXPECT_TRUE(has_values(xp::sparse_softmax_backward(Exec(), y, dy, xp::out(dy)).values, expected));
  EXPECT_THROW(xp::sparse_softmax_backward(y, small_matrix()), xp::Error);
}

TEST(SparseSoftmax, GraphAndViews) {
  const Matrix a = small_matrix();
  const auto logits = vector_of<float>({1, 1, 5, 5, 5, 5});
  const auto dy = vector_of<float>({1, 0, 4, 0, 0, 0});
  const auto y = xp::sparse_softmax(a.graph, logits);
  const auto dx = xp::sparse_softmax_backward(a.graph, y, dy);
  static_assert(is_managed_view<decltype(y), float*>);
  static_assert(is_managed_view<decltype(dx), float*>);
  EXPECT_TRUE(has_values(y, small_softmax()));
  EXPECT_TRUE(has_values(dx, {0.25, -0.25, 0.75, -0.25, -0.25, -0.25}));
  EXPECT_TRUE(has_values(xp::sparse_softmax(Exec(), a.graph, logits), small_softmax()));
  EXPECT_TRUE(matches(xp::sparse_softmax_backward(Exec(), a.graph, y, dy), download(dx)));
  EXPECT_THROW(xp::sparse_softmax(a.graph, vector_of<float>({1, 2})), xp::ShapeError);
}

TEST(SparseSoftmax, HeadsGoInThroughSwapaxes) {
  const auto graph = xp::make_graph(vector_of<int>({0, 2}), vector_of<int>({0, 1}));
  const auto logits = filled(Kokkos::View<double**>("logits", 2, 2), {3, 0, 3, -infinity});
  const auto y = xp::sparse_softmax(graph, xp::swapaxes(logits, 0, 1));
  static_assert(is_managed_view<decltype(y), double**>);
  EXPECT_TRUE(has_values(y, {0.5, 0.5, 1, 0}));
}

TEST(MakeGraph, WrapsViewsWithoutACopy) {
  const auto offsets = vector_of<std::size_t>({0, 1, 3});
  const auto columns = vector_of<int>({0, 0, 1});
  const auto graph = xp::make_graph(offsets, columns);
  EXPECT_EQ(graph.row_map.data(), offsets.data());
  EXPECT_EQ(graph.entries.data(), columns.data());
  EXPECT_TRUE(has_values(xp::sparse_softmax(graph, doubles({7, 7, 7})), {1, 0.5, 0.5}));
}

TEST(SparseSoftmax, EmptyRowsReadNothing) {
  EXPECT_TRUE(has_values(xp::sparse_softmax(ints({0, 2, 2, 2}), doubles({3, 3})), {0.5, 0.5}));
  EXPECT_TRUE(has_values(xp::sparse_softmax(ints({0}), doubles({})), {}));
  EXPECT_TRUE(has_values(xp::sparse_softmax(ints({0, 0, 0}), doubles({})), {}));
  EXPECT_TRUE(has_values(xp::sparse_softmax(ints({0, 2}), zeros_of(xp::float64, {0, 2})), {}));
  EXPECT_TRUE(has_values(xp::sparse_softmax(Matrix()).values, {}));
}

TEST(SparseSoftmax, RowOfFiveEqualEntries) {
  const Array y = xp::sparse_softmax(ints({0, 5}), doubles({1e300, 1e300, 1e300, 1e300, 1e300}));
  EXPECT_TRUE(has_values(y, {0.2, 0.2, 0.2, 0.2, 0.2}, 1));
}

TEST(SparseSoftmax, MaskedRowGivesNanOrZeroButRealNanStays) {
  const Array offsets = ints({0, 2, 4});
  const Array x = doubles({-infinity, -infinity, not_a_number, -infinity});
  EXPECT_TRUE(has_values(xp::sparse_softmax(offsets, x), Values(4, not_a_number)));
  EXPECT_TRUE(has_values(xp::sparse_softmax(offsets, x, {.masked_rows_to_zero = true}),
                         {0, 0, not_a_number, not_a_number}));
}

TEST(SparseSoftmax, BackwardTakesTheOutput) {
  EXPECT_TRUE(has_values(
      xp::sparse_softmax_backward(ints({0, 2}), doubles({.5, .5}), doubles({1, 0})), {.25, -.25}));
}

TEST(SparseSoftmax, ChecksTheOffsets) {
  const Array x = doubles({1, 2, 3});
  for (const Values& bad :
       {Values{1, 2, 3}, Values{0, 4, 3}, Values{0, 2, 1, 3}, Values{0, -1, 3}}) {
    for (const DType dtype : offset_dtypes) {
      const Array offsets = array_of(dtype, bad);
      EXPECT_THROW(xp::sparse_softmax(offsets, x), xp::ValueError);
      EXPECT_THROW(xp::sparse_softmax_backward(offsets, x, x), xp::ValueError);
      EXPECT_THROW(xp::rows_by_length(offsets), xp::ValueError);
    }
  }
  for (const long double end : {2.0L, 4.0L}) {
    const auto graph = xp::make_graph(vector_of<int>({0, end}), vector_of<int>({0, 1, 2}));
    EXPECT_THROW(xp::sparse_softmax(graph, x), xp::ValueError);
    EXPECT_THROW(xp::sparse_softmax(ints({0, end}), x), xp::Error);
  }
}

TEST(SparseSoftmax, FindsABadOffsetAtTheEndOfALongGraph) {
  Random random(1);
  Tensor rows = offsets_from(random, 100000, [](int64_t) { return 1; });
  rows.set_real(99999, 100001);
  EXPECT_THROW(xp::sparse_softmax(upload(rows), zeros_of(xp::float32, {100000})), xp::ValueError);
}

TEST(SparseSoftmax, RowOrderMustBeAPermutation) {
  const Array offsets = ints({0, 1, 2, 3});
  const Array x = doubles({1, 2, 3});
  for (const Array& order : {ints({0, 1, 1}), ints({0, 1, 3}), ints({0, 1, -1})}) {
    EXPECT_THROW(xp::sparse_softmax(offsets, x, {.row_order = order}), xp::ValueError);
    EXPECT_THROW(xp::sparse_softmax_backward(offsets, x, x, {.row_order = order}), xp::ValueError);
  }
  EXPECT_THROW(xp::sparse_softmax(offsets, x, {.row_order = ints({0, 1})}), xp::Error);
  EXPECT_THROW(xp::sparse_softmax(offsets, x, {.row_order = doubles({0, 1, 2})}), xp::TypeError);
}

TEST(SparseSoftmax, RefusesWrongOperands) {
  const Array offsets = ints({0, 2});
  const Array x = doubles({1, 2});
  EXPECT_THROW(xp::sparse_softmax(offsets, ints({1, 2})), xp::TypeError);
  EXPECT_THROW(xp::sparse_softmax(doubles({0, 2}), x), xp::TypeError);
  EXPECT_THROW(xp::sparse_softmax(offsets, zeros_of(xp::float64, {1, 1, 2})), xp::ShapeError);
  EXPECT_THROW(xp::sparse_softmax(offsets, x, xp::out(doubles({0}))), xp::ShapeError);
  EXPECT_THROW(xp::sparse_softmax(offsets, x, xp::out(read_only(x))), xp::ValueError);
  EXPECT_THROW(xp::sparse_softmax_backward(offsets, x, doubles({1})), xp::ShapeError);
  EXPECT_THROW(xp::sparse_softmax_backward(offsets, x, zeros_of(xp::float32, {2})), xp::TypeError);
}

TEST(RowsByLength, PutsTheLongestFirst) {
  const Matrix a = small_matrix();
  const auto order = xp::rows_by_length(a.graph);
  EXPECT_TRUE(has_values(order, {2, 0, 1}));
  EXPECT_TRUE(has_values(xp::rows_by_length(Exec(), a), {2, 0, 1}));
  EXPECT_TRUE(has_values(xp::rows_by_length(Exec(), a, xp::out(ints({9, 9, 9}))), {2, 0, 1}));
  EXPECT_TRUE(has_values(xp::rows_by_length(ints({0})), {}));
  EXPECT_TRUE(has_values(xp::sparse_softmax(a, {.row_order = order}).values, small_softmax()));
}

TEST(RowsByLength, IsStableAndNeverChangesAResult) {
  Random random(2);
  for (const Tensor& rows : {lengths_up_to_70(random, 150), power_law_lengths(random, 40000)}) {
    const Array offsets = upload(rows);
    const Array order = xp::rows_by_length(offsets);
    EXPECT_TRUE(matches(order, reference::rows_by_length(rows)));
    const Array x = upload(random.reals(xp::float32, {entries_of(rows)}, -8, 8));
    const Array y = xp::sparse_softmax(offsets, x);
    const Tensor dx = download(xp::sparse_softmax_backward(offsets, y, x));
    for (const Array& permutation : {order, reversed(order)}) {
      const xp::SoftmaxOptions options{.row_order = permutation};
      EXPECT_TRUE(matches(xp::sparse_softmax(offsets, x, options), download(y)));
      EXPECT_TRUE(matches(xp::sparse_softmax_backward(offsets, y, x, options), dx));
    }
  }
}

TEST(SparseSoftmax, RowsOfEveryLengthUnderEveryInstructionSet) {
  for_each_instruction_set([] {
    Random random(3);
    expect_single_softmax(random, lengths_up_to_70(random, 71));
    expect_single_softmax(random, offsets_from(random, 101, [](int64_t) { return 4; }));
  });
}

TEST(SparseSoftmax, MatchesTheReferenceAtParallelSizes) {
  Random random(4);
  expect_single_softmax(random, lengths_up_to_70(random, 1500));
  expect_single_softmax(random, offsets_from(random, 12001, [](int64_t) { return 4; }));
  expect_single_softmax(random, power_law_lengths(random, 8000));
  const Tensor rows = lengths_up_to_70(random, 300);
  const Shape shape{8, entries_of(rows)};
  expect_softmax(random, rows, xp::float32, shape, row_major(shape));
  expect_softmax(random, rows, xp::float32, shape, column_major(shape));
}

TEST(SparseSoftmax, OneLongRowKeepsItsAccuracy) {
  Random random(5);
  const Tensor rows(xp::int32, {4}, {0, 3, 100003, 100004});
  expect_single_softmax(random, rows);
  // Equal terms make the rounding errors of a running float sum add up.
  Values logits(100000, -1.0L);
  logits[0] = 0;
  const Tensor one_row(xp::int32, {2}, {0, 100000});
  const Tensor x(xp::float32, {100000}, logits);
  const Tensor expected = reference::sparse_softmax(one_row, x, false);
  for_each_instruction_set([&] {
    EXPECT_TRUE(is_close(xp::sparse_softmax(upload(one_row), upload(x)), expected, softmax_ulps));
  });
}

TEST(SparseSoftmax, InterleavedHeadsUnderEveryInstructionSet) {
  for_each_instruction_set([] {
    Random random(6);
    for (int step = 1; step <= 18; ++step) {
      const Tensor rows = lengths_up_to_70(random, 5);
      const Shape shape{step == 18 ? 32 : step, entries_of(rows)};
      for (const DType dtype : float_dtypes)
        expect_softmax(random, rows, dtype, shape, column_major(shape));
    }
  });
}

TEST(SparseSoftmax, MatchesTheReferenceInAnyLayout) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    Random random(seed);
    const Tensor rows = offsets_from(random, seed % 13, [&](int64_t) { return random.below(20); });
    const Shape shape =
        seed % 3 == 0 ? Shape{entries_of(rows)} : Shape{1 + seed % 5, entries_of(rows)};
    const DType dtype = random.pick(float_dtypes);
    expect_softmax(random, rows, dtype, shape, random.strides(shape));
  }
}

TEST(SparseSoftmax, OutMayBeTheInputBackwards) {
  Random random(7);
  const Tensor rows = lengths_up_to_70(random, 1500);
  const Tensor logits = random.reals(xp::float64, {entries_of(rows)}, -8, 8);
  const Array x = upload(logits);
  EXPECT_TRUE(is_close(xp::sparse_softmax(upload(rows), x, xp::out(reversed(x))),
                       reference::sparse_softmax(rows, logits, false), softmax_ulps));
}

TEST(SparseSoftmax, SpecialValuesStayInTheirRow) {
  Random random(8);
  const std::array specials{not_a_number, infinity, -infinity, 1e30L, -1e30L};
  const Tensor rows =
      offsets_from(random, 150, [](int64_t row) { return row % 2 == 0 ? row % 7 : row % 41; });
  const Array offsets = upload(rows);
  const Shape shape{3, entries_of(rows)};
  for (const DType dtype : float_dtypes) {
    Tensor logits = random.reals(dtype, shape, -8, 8);
    for (int64_t i = 0; i < logits.size(); ++i) {
      if (i / 60 % 4 == 0) logits.set_real(i, -infinity);
      if (random.one_in(30)) logits.set_real(i, random.pick(specials));
    }
    for (const bool to_zero : {false, true}) {
      const Tensor expected = reference::sparse_softmax(rows, logits, to_zero);
      for (const Strides& strides : {row_major(shape), column_major(shape)}) {
        for_each_instruction_set([&] {
          const Array x = upload(logits, strides);
          xp::sparse_softmax(offsets, x, xp::out(x), {.masked_rows_to_zero = to_zero});
          EXPECT_TRUE(is_close(x, expected, softmax_ulps));
        });
      }
    }
  }
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
