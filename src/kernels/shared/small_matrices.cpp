// This file has the matrix kernels that need no library, in one form for every back end. The
// product's item of work is one element of the result. The elimination's is one whole matrix, so it
// is parallel only across the batch.

#include "kernels/device/walker.hpp"

#include "core/element_functions.hpp"
#include "kernels/shared/matrices.hpp"
#include "kernels/shared/matrix_batch.hpp"

namespace xp::detail::kernels {
namespace {

template <class T>
struct PlainProduct {
  device::Walker<3> walker;  // Its operands are c, a and b.
  T* c;
  const T* a;
  const T* b;
  int64_t a_stride;
  int64_t b_stride;
  int64_t inner;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    T sum{};
    for (int64_t k = 0; k < inner; ++k) {
      sum = element::apply<Function::add>(
          sum, element::apply<Function::multiply>(a[place.offset[1] + k * a_stride],
                                                  b[place.offset[2] + k * b_stride]));
    }
    c[place.offset[0]] = sum;
  }
};

// Holds a product as a moderate number times a power of two, so that it cannot overflow or vanish
// on the way. Scaling by that power is exact.
template <class Value, class Size>
class ScaledProduct {
 public:
  KOKKOS_FORCEINLINE_FUNCTION void negate() { moderate_ = -moderate_; }
  KOKKOS_FORCEINLINE_FUNCTION void include(Value factor) {
    moderate_ = moderated(element::multiply(moderate_, moderated(factor)));
  }

  KOKKOS_FORCEINLINE_FUNCTION Value value() const {
    Value x = moderate_;
    for (int left = steps_; left > 0; --left) x *= step();
    for (int left = steps_; left < 0; ++left) x *= 1 / step();
    return x;
  }
  KOKKOS_FORCEINLINE_FUNCTION Value sign() const { return element::sign(moderate_); }
  KOKKOS_FORCEINLINE_FUNCTION Size logarithm() const {
    constexpr Size logarithm_of_step = Size(40 * 0.6931471805599453);
    return element::log(element::abs(moderate_)) + static_cast<Size>(steps_) * logarithm_of_step;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static constexpr Size step() { return Size(0x1p40); }

  KOKKOS_FORCEINLINE_FUNCTION Value moderated(Value x) {
    Size size = element::abs(x);
    for (; size > step() && size < highest<Size>; size *= 1 / step(), ++steps_) x *= 1 / step();
    for (; size < 1 / step() && size > 0; size *= step(), --steps_) x *= step();
    return x;
  }

  Value moderate_ = 1;
  int steps_ = 0;
};

// A copy of one matrix of a batch. Its extents are constants and nothing can alias it, so the loops
// over it are unrolled.
template <class T, int Rows, int Columns>
struct LocalMatrix {
  KOKKOS_FORCEINLINE_FUNCTION LocalMatrix(const MatrixBatch<T>& batch, int64_t k) {
    for (int at = 0; at < Rows * Columns; ++at) elements[at] = batch(k, at / Columns, at % Columns);
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(const MatrixBatch<T>& batch, int64_t k) const {
    for (int at = 0; at < Rows * Columns; ++at) batch(k, at / Columns, at % Columns) = elements[at];
  }
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(int64_t /*matrix*/, int64_t row, int64_t column) {
    return elements[row * Columns + column];
  }

  T elements[Rows * Columns];
};

// Writes what was asked for of each determinant.
template <class T>
struct Determinants {
  using Value = decltype(element::unpack(T{}));
  using Size = decltype(element::abs(Value{}));
  using Pivots = ScaledProduct<Value, Size>;

  explicit Determinants(const Eliminated& found)
      : values(found.determinants.size() > 0 ? data_of<T>(found.determinants) : nullptr),
        logarithms(found.logarithms ? data_of<Size>(*found.logarithms) : nullptr) {}

  KOKKOS_FORCEINLINE_FUNCTION void write(int64_t k, const Pivots& pivots, bool is_regular) const {
    const Value determinant = logarithms != nullptr ? pivots.sign() : pivots.value();
    if (values != nullptr) values[k] = is_regular ? element::pack(determinant) : T{};
    if (logarithms != nullptr) logarithms[k] = is_regular ? pivots.logarithm() : lowest<Size>;
  }

  T* values;
  Size* logarithms;
};

template <class T>
struct MultiplyPivots {
  const T* pivots;
  int64_t batch_stride;
  int64_t stride;
  int64_t order;
  const bool* singular;
  Determinants<T> determinants;

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    typename Determinants<T>::Pivots product;
    for (int64_t column = 0; column < order; ++column)
      product.include(element::unpack(pivots[k * batch_stride + column * stride]));
    determinants.write(k, product, !singular[k]);
  }
};

template <class T>
struct Eliminate {
  using Value = typename Determinants<T>::Value;
  using Pivots = typename Determinants<T>::Pivots;

  MatrixBatch<T> matrices;
  MatrixBatch<T> right_sides;
  Determinants<T> determinants;
  bool* singular;
  int64_t rows;
  int64_t side_columns;

  template <class Matrices>
  KOKKOS_FORCEINLINE_FUNCTION static void swap_rows(Matrices& m, int64_t k, int64_t first,
                                                    int64_t second, int64_t columns) {
    for (int64_t j = 0; j < columns; ++j) {
      const T kept = m(k, first, j);
      m(k, first, j) = m(k, second, j);
      m(k, second, j) = kept;
    }
  }

  template <class Matrices>
  KOKKOS_FORCEINLINE_FUNCTION static void subtract_row(Matrices& m, int64_t k, int64_t row,
                                                       Value factor, int64_t source, int64_t begin,
                                                       int64_t end) {
    for (int64_t j = begin; j < end; ++j) {
      m(k, row, j) =
          element::pack(Value(element::unpack(m(k, row, j)) -
                              element::multiply(factor, element::unpack(m(k, source, j)))));
    }
  }

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    solve(matrices, right_sides, k, rows, side_columns);
  }

  // Clears a column below the diagonal, and returns false if it has no pivot.
  template <class A, class B>
  KOKKOS_FORCEINLINE_FUNCTION bool clear_column(A& a, B& b, int64_t k, int64_t order, int64_t sides,
                                                int64_t column, Pivots& pivots) const {
    int64_t best = column;
    auto largest = element::abs(element::unpack(a(k, column, column)));
    for (int64_t row = column + 1; row < order; ++row) {
      const auto size = element::abs(element::unpack(a(k, row, column)));
      // A NaN is taken as the pivot, so that it spreads and the matrix is not called singular.
      if (!(size > largest) && !element::isnan(size)) continue;
      largest = size;
      best = row;
    }
    if (largest == 0) return false;
    // Once unrolled, this loop names each row by a constant, so a local matrix stays in registers.
    for (int64_t row = column + 1; row < order; ++row) {
      if (row != best) continue;
      swap_rows(a, k, row, column, order);
      swap_rows(b, k, row, column, sides);
      pivots.negate();
    }
    const Value pivot = element::unpack(a(k, column, column));
    if (determinants.values != nullptr) pivots.include(pivot);
    for (int64_t row = column + 1; row < order; ++row) {
      const Value factor = element::unpack(a(k, row, column)) / pivot;
      subtract_row(a, k, row, factor, column, column + 1, order);
      subtract_row(b, k, row, factor, column, 0, sides);
    }
    return true;
  }

  template <class A, class B>
  KOKKOS_FORCEINLINE_FUNCTION void solve(A& a, B& b, int64_t k, int64_t order,
                                         int64_t sides) const {
    Pivots pivots;
    bool is_regular = true;
    if constexpr (std::is_same_v<A, LocalMatrix<T, 3, 3>>) {
      // The compiler would not unroll so large a loop.
      is_regular = clear_column(a, b, k, 3, sides, 0, pivots) &&
                   clear_column(a, b, k, 3, sides, 1, pivots) &&
                   clear_column(a, b, k, 3, sides, 2, pivots);
    } else {
      for (int64_t column = 0; column < order && is_regular; ++column)
        is_regular = clear_column(a, b, k, order, sides, column, pivots);
    }
    singular[k] = !is_regular;
    determinants.write(k, pivots, is_regular);
    if (!is_regular) return;
    // The matrix is now upper triangular, and back substitution gives the solution.
    for (int64_t row = order - 1; row >= 0 && sides > 0; --row) {
      for (int64_t later = row + 1; later < order; ++later)
        subtract_row(b, k, row, element::unpack(a(k, row, later)), later, 0, sides);
      for (int64_t j = 0; j < sides; ++j)
        b(k, row, j) =
            element::pack(Value(element::unpack(b(k, row, j)) / element::unpack(a(k, row, row))));
    }
  }
};

// Cells, rotations and stresses make order 3 by far the most common.
template <class T, int Sides>
struct EliminateInThree {
  Eliminate<T> general;

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    LocalMatrix<T, 3, 3> a(general.matrices, k);
    if constexpr (Sides == 0) {
      general.solve(a, general.right_sides, k, 3, 0);
    } else {
      LocalMatrix<T, 3, Sides> b(general.right_sides, k);
      general.solve(a, b, k, 3, Sides);
      b.store(general.right_sides, k);
    }
  }
};

template <class T>
void launch_elimination(const Executor& exec, int64_t count, const Eliminate<T>& general) {
  const int64_t order = general.rows;
  const auto run = [&](const auto& functor) {
    launch(exec, "xp::eliminate", count, functor,
           std::max<int64_t>(default_grain / (order * order + 1) / (order + 1), 1));
  };
  if constexpr (std::is_floating_point_v<T>) {
    if (order == 3 && general.side_columns == 0) return run(EliminateInThree<T, 0>{general});
    if (order == 3 && general.side_columns == 1) return run(EliminateInThree<T, 1>{general});
    if (order == 3 && general.side_columns == 3) return run(EliminateInThree<T, 3>{general});
  }
  run(general);
}

}  // namespace

void plain_product(const Executor& exec, const Product& product) {
  const int last = product.c.ndim() - 1;
  const int64_t inner = product.a.shape()[last];
  Loop loop = loop_over({&product.c, &product.a, &product.b}, 0, last + 1);
  // A row of `a` serves every column of the result, and a column of `b` every row.
  loop.axes[last].stride[1] = 0;
  loop.axes[last - 1].stride[2] = 0;
  element::visit_among<Function::multiply>(
      Function::multiply, product.c.dtype(), [&]<class T>(auto /*tag*/, T) {
        launch(exec, "xp::matmul", product.c.size(),
               PlainProduct<T>{device::Walker<3>(loop), data_of<T>(product.c),
                               data_of<T>(product.a), data_of<T>(product.b),
                               product.a.strides()[last], product.b.strides()[last - 1], inner},
               std::max<int64_t>(default_grain / inner, 1));
      });
}

void eliminate(const Executor& exec, const Array& matrices, const Array& sides,
               const Eliminated& found) {
  const int64_t order = matrices.shape()[1];
  element::visit_among<Function::divide>(
      Function::divide, matrices.dtype(), [&]<class T>(auto /*tag*/, T) {
        launch_elimination(
            exec, matrices.shape()[0],
            Eliminate<T>{MatrixBatch<T>(matrices), MatrixBatch<T>(sides), Determinants<T>(found),
                         data_of<bool>(found.singular), order, sides.shape()[2]});
      });
}

void multiply_pivots(const Executor& exec, const Array& pivots, const Eliminated& found) {
  const int64_t order = pivots.shape()[1];
  element::visit_among<Function::divide>(
      Function::divide, pivots.dtype(), [&]<class T>(auto /*tag*/, T) {
        launch(exec, "xp::multiply_pivots", pivots.shape()[0],
               MultiplyPivots<T>{data_of<T>(pivots), pivots.strides()[0], pivots.strides()[1],
                                 order, data_of<bool>(found.singular), Determinants<T>(found)},
               std::max<int64_t>(default_grain / order, 1));
      });
}

}  // namespace xp::detail::kernels
