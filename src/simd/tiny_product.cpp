// This file multiplies batches of tiny matrices, such as one outer product for each edge. Packing
// would cost more than such a product does, so the factors are read where they lie, with one row in
// the narrowest vector that holds it.
//
// A vector may be wider than a row. It then reads on into the operand's other elements, whose lanes
// are never used, and writes on into later rows of the result, which are computed afterwards. Only
// where that would pass the end of an operand does a matrix go through a padded buffer. The
// arithmetic is the same either way, so a result never depends on its place in the batch.

#include <algorithm>
#include <utility>

#include "simd/map_loops.hpp"
#include "simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/tiny_product.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {
namespace {

using Matrices = TinyProducts::Matrices;

// Gives the matrices of one factor with contiguous rows, from which whole vectors can be loaded.
template <class T, int Lanes>
class LoadableRows {
 public:
  LoadableRows(const Matrices& matrices, int64_t rows, int64_t columns)
      : matrices_(matrices),
        rows_(rows),
        columns_(columns),
        is_contiguous_(columns == 1 || matrices.column_stride == 1),
        reach_(std::max<int64_t>((rows - 1) * matrices.row_stride, 0) +
               (columns + Lanes - 1) / Lanes * Lanes) {}

  /// Returns the first row of a matrix, and the distance between its rows.
  HWY_INLINE std::pair<const T*, int64_t> at(int64_t number) {
    const T* first = reinterpret_cast<const T*>(matrices_.data) + number * matrices_.batch_stride;
    if (is_contiguous_ && reinterpret_cast<const T*>(matrices_.end) - first >= reach_)
      return {first, matrices_.row_stride};
    // A matrix that the whole batch shares is copied once.
    if (first != copied_) copy(first);
    return {buffer_, tiny_extent};
  }

 private:
  void copy(const T* first) {
    if (copied_ == nullptr) std::fill_n(buffer_, rows_ * tiny_extent, T{0});
    for (int64_t row = 0; row < rows_; ++row) {
      for (int64_t k = 0; k < columns_; ++k)
        buffer_[row * tiny_extent + k] =
            first[row * matrices_.row_stride + k * matrices_.column_stride];
    }
    copied_ = first;
  }

  Matrices matrices_;
  int64_t rows_;
  int64_t columns_;
  bool is_contiguous_;
  int64_t reach_;
  const T* copied_ = nullptr;
  alignas(64) T buffer_[tiny_extent * tiny_extent];
};

// Computes one vector of columns for a few rows, whose sums are independent and so overlap in time.
template <int Rows, class D, class T>
HWY_INLINE void combine_rows(D d, T* c, int64_t c_row, const T* a, int64_t a_row, int64_t a_step,
                             const T* b, int64_t b_row, int64_t inner) {
  hn::Vec<D> sums[Rows];
  for (int r = 0; r < Rows; ++r) sums[r] = hn::Zero(d);
  for (int64_t k = 0; k < inner; ++k) {
    const auto row = hn::LoadU(d, b + k * b_row);
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r)
      sums[r] = hn::MulAdd(hn::Set(d, a[r * a_row + k * a_step]), row, sums[r]);
  }
#pragma GCC unroll 4
  for (int r = 0; r < Rows; ++r) hn::StoreU(sums[r], d, c + r * c_row);
}

// An outer product, or a vector times a matrix, is so little work that the general loop's set-up
// for each matrix would outweigh it. This loop keeps all its state in registers. It takes the
// matrices that can be read and written in place, and returns how many those are.
template <class D, class T = hn::TFromD<D>>
[[gnu::noinline]] int64_t multiply_thin(D d, const TinyProducts& p) {
  const int64_t columns = p.columns;
  const int64_t a_batch = p.a.batch_stride;
  const int64_t b_batch = p.b.batch_stride;
  const int64_t b_row = p.b.row_stride;
  const bool is_outer = p.inner == 1;
  if ((!is_outer && p.rows > 1) || columns > lanes<D> || p.b.column_stride != 1 || b_batch <= 0)
    return 0;
  const T* a = reinterpret_cast<const T*>(p.a.data);
  const T* b = reinterpret_cast<const T*>(p.b.data);
  T* c = reinterpret_cast<T*>(p.c);
  const int64_t room =
      reinterpret_cast<const T*>(p.b.end) - b - std::max<int64_t>((p.inner - 1) * b_row, 0);
  const int64_t count = std::min(p.count - lanes<D>, (room - lanes<D>) / b_batch);
  const int64_t length = is_outer ? p.rows : p.inner;
  const int64_t a_step = is_outer ? p.a.row_stride : p.a.column_stride;
  for (int64_t number = 0; is_outer && number < count; ++number, a += a_batch, b += b_batch) {
    const auto row = hn::LoadU(d, b);
    for (int64_t k = 0; k < length; ++k, c += columns)
      hn::StoreU(hn::MulAdd(hn::Set(d, a[k * a_step]), row, hn::Zero(d)), d, c);
  }
  for (int64_t number = 0; !is_outer && number < count; ++number, a += a_batch, b += b_batch) {
    auto sum = hn::Zero(d);
    for (int64_t k = 0; k < length; ++k)
      sum = hn::MulAdd(hn::Set(d, a[k * a_step]), hn::LoadU(d, b + k * b_row), sum);
    hn::StoreU(sum, d, c + number * columns);
  }
  return std::max<int64_t>(count, 0);
}

// Each row of a result is a combination of the rows of its second factor.
template <class D, class T = hn::TFromD<D>>
void multiply_by_rows(D d, const TinyProducts& p) {
  const int64_t rows = p.rows;
  const int64_t inner = p.inner;
  const int64_t columns = p.columns;
  const int64_t a_row = p.a.row_stride;
  const int64_t a_step = p.a.column_stride;
  const int64_t size = rows * columns;
  const int64_t overrun = std::max<int64_t>(lanes<D> - columns, 0);
  LoadableRows<T, lanes<D>> second(p.b, inner, columns);
  alignas(64) T padded[tiny_extent * (tiny_extent + 1)];
  for (int64_t number = multiply_thin(d, p), count = p.count; number < count; ++number) {
    const T* a = reinterpret_cast<const T*>(p.a.data) + number * p.a.batch_stride;
    const auto [b, b_row] = second.at(number);
    T* const result = reinterpret_cast<T*>(p.c) + number * size;
    T* const c = (count - 1 - number) * size >= overrun ? result : padded;
    for (int64_t first = 0; first < columns; first += lanes<D>) {
      // The last vector of a row that needs several overlaps the one before it.
      const int64_t column = std::min(first, columns + overrun - lanes<D>);
      int64_t row = 0;
      for (; row + 4 <= rows; row += 4)
        combine_rows<4>(d, c + row * columns + column, columns, a + row * a_row, a_row, a_step,
                        b + column, b_row, inner);
      for (; row < rows; ++row)
        combine_rows<1>(d, c + row * columns + column, columns, a + row * a_row, a_row, a_step,
                        b + column, b_row, inner);
    }
    if (c != result) std::copy_n(padded, size, result);
  }
}

// With one column, the rows of a second factor would fill one lane. Here the terms fill the lanes.
template <class D, class T = hn::TFromD<D>>
void multiply_by_dots(D d, const TinyProducts& p) {
  const int64_t rows = p.rows;
  const int64_t last = (p.inner - 1) / lanes<D> * lanes<D>;
  const auto in_use = hn::FirstN(d, static_cast<std::size_t>(p.inner - last));
  LoadableRows<T, lanes<D>> first(p.a, rows, p.inner);
  LoadableRows<T, lanes<D>> second({p.b.data, p.b.end, p.b.batch_stride, 0, p.b.row_stride}, 1,
                                   p.inner);
  T* c = reinterpret_cast<T*>(p.c);
  for (int64_t number = 0, count = p.count; number < count; ++number) {
    auto [a, a_row] = first.at(number);
    const T* b = second.at(number).first;
    const auto tail = hn::LoadU(d, b + last);
    for (int64_t row = 0; row < rows; ++row, a += a_row) {
      auto terms = hn::IfThenElseZero(in_use, hn::Mul(hn::LoadU(d, a + last), tail));
      for (int64_t k = 0; k < last; k += lanes<D>)
        terms = hn::MulAdd(hn::LoadU(d, a + k), hn::LoadU(d, b + k), terms);
      // Every other product starts its sums from 0, and so never gives -0.
      *c++ = hn::GetLane(hn::SumOfLanes(d, terms)) + T{0};
    }
  }
}

// A result of one row or one column has the same memory as its transpose, which is b' a'.
TinyProducts transposed(TinyProducts p) {
  std::swap(p.a, p.b);
  std::swap(p.a.row_stride, p.a.column_stride);
  std::swap(p.b.row_stride, p.b.column_stride);
  std::swap(p.rows, p.columns);
  return p;
}

template <class T, int Bytes = 16>
void multiply_in_narrowest(const TinyProducts& p) {
  const bool by_dots = p.columns == 1;
  if constexpr (Bytes < HWY_MAX_BYTES && Bytes < 64) {
    if ((by_dots ? p.inner : p.columns) * int64_t{sizeof(T)} > Bytes)
      return multiply_in_narrowest<T, 2 * Bytes>(p);
  }
  const hn::CappedTag<T, Bytes / sizeof(T)> d;
  by_dots ? multiply_by_dots(d, p) : multiply_by_rows(d, p);
}

// A product with a vector goes the way in which its matrix has contiguous rows.
template <class T>
void multiply_tiny(const TinyProducts& p) {
  const bool turns = (p.columns == 1 && (p.a.column_stride != 1 || p.inner == 1)) ||
                     (p.rows == 1 && p.b.column_stride != 1 && p.inner > 1);
  multiply_in_narrowest<T>(turns ? transposed(p) : p);
}

TinyProductLoop find_tiny_product_loop(DType dtype) {
  return dtype == float32 ? &multiply_tiny<float> : &multiply_tiny<double>;
}

}  // namespace
}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xp::detail::simd {

HWY_EXPORT(find_tiny_product_loop);

TinyProductLoop tiny_product_loop(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(find_tiny_product_loop)(dtype);
}

}  // namespace xp::detail::simd
#endif
