// Matrix products whose second factor stays in the cache. The first is read where it lies.

#include <algorithm>

#include "simd/map_loops.hpp"
#include "simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/small_product.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {
namespace {

constexpr int64_t packed_bytes = int64_t{64} << 10;

// A tile of the result in registers. A panel is a row for the bias and then the rows of `b`, each
// `Vectors` wide.
template <class T, int Rows, int Vectors>
HWY_INLINE void multiply_tile(const MatrixProduct& p, const T* HWY_RESTRICT panel, int64_t row,
                              int64_t column) {
  using D = hn::ScalableTag<T>;
  constexpr int width = Vectors * lanes<D>;
  const D d;
  const int64_t a_row = p.a.row_stride;
  const int64_t a_step = p.a.column_stride;
  const T* a = reinterpret_cast<const T*>(p.a.data) + row * a_row;
  hn::Vec<D> sums[Rows][Vectors];
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
    for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::Load(d, panel + v * lanes<D>);
  }
  for (int64_t k = 0, inner = p.inner; k < inner; ++k) {
    panel += width;
    prefetch(a,
             Rows * (a_row + k) * int64_t{sizeof(T)});  // the next tile's rows, if they are dense
    hn::Vec<D> b[Vectors];
    for (int v = 0; v < Vectors; ++v) b[v] = hn::Load(d, panel + v * lanes<D>);
#pragma GCC unroll 8
    for (int r = 0; r < Rows; ++r) {
      const auto factor = hn::Set(d, a[r * a_row + k * a_step]);
      for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::MulAdd(factor, b[v], sums[r][v]);
    }
  }
  T* c = reinterpret_cast<T*>(p.c.data) + row * p.c.row_stride + column;
  const int64_t c_row = p.c.row_stride;
  const int64_t remaining = p.columns - column;
  alignas(64) T edge[Rows * width];
  T* const to = remaining >= width ? c : edge;
  const int64_t to_row = remaining >= width ? c_row : width;
#pragma GCC unroll 8
  for (int r = 0; r < Rows; ++r) {
    prefetch(c + r * c_row, Rows * c_row * int64_t{sizeof(T)});
    for (int v = 0; v < Vectors; ++v) hn::StoreU(sums[r][v], d, to + r * to_row + v * lanes<D>);
  }
  for (int r = 0; remaining < width && r < Rows; ++r)
    std::copy_n(edge + r * width, remaining, c + r * c_row);
}

template <class T, int Rows>
[[gnu::noinline]] void multiply_rows(const MatrixProduct& p, const T* packed, int64_t row) {
  constexpr int one = lanes<hn::ScalableTag<T>>;
  int64_t column = 0;
  if constexpr (Rows <= 6) {
    for (; column + one < p.columns; column += 2 * one)
      multiply_tile<T, Rows, 2>(p, packed + column * (p.inner + 1), row, column);
  }
  if (column < p.columns)
    multiply_tile<T, Rows, 1>(p, packed + column * (p.inner + 1), row, column);
}

template <class T>
void pack(const MatrixProduct& p, T* HWY_RESTRICT packed) {
  using D = hn::ScalableTag<T>;
  const D d;
  for (int64_t column = 0; column < p.columns; column += 2 * lanes<D>) {
    const int64_t used = std::min<int64_t>(p.columns - column, 2 * lanes<D>);
    const int width = used > lanes<D> ? 2 * lanes<D> : lanes<D>;
    for (int64_t k = -1; k < p.inner; ++k, packed += width) {
      const T* from = reinterpret_cast<const T*>(k < 0 ? p.bias : p.b.data);
      const int64_t stride = k < 0 ? 1 : p.b.column_stride;
      if (from != nullptr) from += std::max<int64_t>(k, 0) * p.b.row_stride + column * stride;
      const bool whole = from != nullptr && used == width && stride == 1;
      for (int i = 0; i < width; i += lanes<D>)
        hn::Store(whole ? hn::LoadU(d, from + i) : hn::Zero(d), d, packed + i);
      for (int64_t i = 0; !whole && from != nullptr && i < used; ++i) packed[i] = from[i * stride];
    }
  }
}

template <class T>
void multiply(const MatrixProduct& p) {
  alignas(64) T packed[packed_bytes / sizeof(T)];
  pack(p, packed);
  int64_t row = 0;
  // Enough independent sums to cover the latency of a multiply-add.
  if (p.columns <= lanes<hn::ScalableTag<T>>) {
    for (; row + 8 <= p.rows; row += 8) multiply_rows<T, 8>(p, packed, row);
  }
  for (; row + 6 <= p.rows; row += 6) multiply_rows<T, 6>(p, packed, row);
  for (; row + 4 <= p.rows; row += 4) multiply_rows<T, 4>(p, packed, row);
  for (; row < p.rows; ++row) multiply_rows<T, 1>(p, packed, row);
}

ProductLoop find_product_loop(DType dtype, int64_t inner, int64_t columns) {
  constexpr int64_t vector_bytes = lanes<hn::ScalableTag<double>> * int64_t{sizeof(double)};
  if (!is_float(dtype) || inner > packed_bytes || columns > packed_bytes) return nullptr;
  const int64_t row_bytes =
      (columns * itemsize(dtype) + vector_bytes - 1) / vector_bytes * vector_bytes;
  if (vector_bytes < 16 || (inner + 1) * row_bytes > packed_bytes) return nullptr;
  return dtype == float32 ? &multiply<float> : &multiply<double>;
}

}  // namespace
}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xp::detail::simd {

HWY_EXPORT(find_product_loop);

ProductLoop small_product_loop(DType dtype, int64_t inner, int64_t columns) {
  return HWY_DYNAMIC_DISPATCH(find_product_loop)(dtype, inner, columns);
}

}  // namespace xp::detail::simd
#endif
