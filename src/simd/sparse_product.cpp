// This file computes sparse products in tiles that stay in registers, with the lanes across the
// width of the dense rows. Consecutive rows with the same columns, as the pairs of one atom's edges
// have, share each load. A row's last vector overlaps the one before.

#include <algorithm>

#include "simd/sparse_loops.hpp"
#include "simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/sparse_product.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {
namespace {

// This many consecutive rows form a group if they all have the same columns.
constexpr int group_rows = 4;
// A group's tile is this many columns (sddmm) or vectors (spmm) wide, which is as many as the
// registers hold beside the group's rows.
constexpr int group_width = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;

bool starts_group(const SparseRows& p, int64_t row) {
  if (row + group_rows > p.end) return false;
  const int64_t* starts = p.offsets + row;
  const int64_t count = starts[1] - starts[0];
  for (int r = 1; r < group_rows; ++r) {
    if (starts[r + 1] - starts[r] != count) return false;
  }
  const int32_t* columns = p.columns + starts[0];
  return count > 0 && columns[0] == columns[count] &&
         std::equal(columns + count, columns + group_rows * count, columns);
}

// Each entry gets the dot product of its row of `of_rows` with its column's row of `of_columns`.
template <class D>
struct Sddmm {
  using T = hn::TFromD<D>;

  // Computes `Columns` consecutive entries in each of `Rows` rows of `count` entries. The sums
  // start from the last vector, without the lanes that the loop after it will count.
  template <int Rows, int Columns>
  static HWY_INLINE void tile(const SparseRows& p, int64_t row, int64_t entry, int64_t count) {
    const D d;
    const T* a = static_cast<const T*>(p.of_rows) + row * p.row_stride;
    const T* b[Columns];
    hn::Vec<D> sums[Rows][Columns];
    const int64_t last = p.width - lanes<D>;
    const auto counted = hn::FirstN(d, static_cast<std::size_t>(-p.width & (lanes<D> - 1)));
#pragma GCC unroll 4
    for (int c = 0; c < Columns; ++c) {
      b[c] = static_cast<const T*>(p.of_columns) + p.columns[entry + c] * p.column_stride;
#pragma GCC unroll 4
      for (int r = 0; r < Rows; ++r)
        sums[r][c] = hn::IfThenZeroElse(
            counted, hn::Mul(hn::LoadU(d, a + r * p.row_stride + last), hn::LoadU(d, b[c] + last)));
    }
    for (int64_t i = 0; i < last; i += lanes<D>) {
      hn::Vec<D> right[Columns];
      for (int c = 0; c < Columns; ++c) right[c] = hn::LoadU(d, b[c] + i);
#pragma GCC unroll 4
      for (int r = 0; r < Rows; ++r) {
        const auto left = hn::LoadU(d, a + r * p.row_stride + i);
        for (int c = 0; c < Columns; ++c) sums[r][c] = hn::MulAdd(left, right[c], sums[r][c]);
      }
    }
    const int64_t stride = p.value_stride;
    T* y = static_cast<T*>(p.values) + entry * stride;
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
      for (int c = 0; c < Columns; ++c)
        y[(r * count + c) * stride] = hn::GetLane(hn::SumOfLanes(d, sums[r][c]));
    }
  }

  template <int Rows>
  static HWY_NOINLINE void rows(const SparseRows& given, int64_t row) {
    constexpr int wide = Rows == 1 ? 4 : group_width;
    const SparseRows p = given;  // The stores cannot alias a local copy.
    const int64_t end = p.offsets[row + 1];
    int64_t entry = p.offsets[row];
    const int64_t count = end - entry;
    for (; entry + wide <= end; entry += wide) tile<Rows, wide>(p, row, entry, count);
    for (; entry < end; ++entry) tile<Rows, 1>(p, row, entry, count);
  }
};

// Each row of `of_rows` gets the sum of its columns' rows of `of_columns`, weighted by the values.
template <class D>
struct Spmm {
  using T = hn::TFromD<D>;

  // Computes `Vectors` vectors of each of `Rows` rows, from element `first` on. `Plain` values are
  // contiguous, and in the order of the entries.
  template <int Rows, int Vectors, bool Plain>
  static HWY_INLINE void tile(const SparseRows& p, int64_t row, int64_t first) {
    const D d;
    const int64_t begin = p.offsets[row];
    const int64_t count = p.offsets[row + 1] - begin;
    const T* values = static_cast<const T*>(p.values);
    hn::Vec<D> sums[Rows][Vectors];
    for (auto& line : sums) {
      for (auto& sum : line) sum = hn::Zero(d);
    }
#pragma GCC unroll 2
    for (int64_t entry = begin; entry < begin + count; ++entry) {
      const T* x = static_cast<const T*>(p.of_columns) + p.columns[entry] * p.column_stride + first;
      hn::Vec<D> terms[Vectors];
      for (int v = 0; v < Vectors; ++v) terms[v] = hn::LoadU(d, x + v * lanes<D>);
#pragma GCC unroll 4
      for (int r = 0; r < Rows; ++r) {
        const int64_t own = entry + r * count;
        const auto factor = hn::Set(
            d, values[Plain ? own : (p.order != nullptr ? p.order[own] : own) * p.value_stride]);
        for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::MulAdd(factor, terms[v], sums[r][v]);
      }
    }
    T* y = static_cast<T*>(p.of_rows) + row * p.row_stride + first;
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r) {
      for (int v = 0; v < Vectors; ++v)
        hn::StoreU(sums[r][v], d, y + r * p.row_stride + v * lanes<D>);
    }
  }

  template <int Rows>
  static HWY_INLINE void rows(const SparseRows& p, int64_t row) {
    if (Rows == 1 && p.order == nullptr && p.value_stride == 1) return across<1, true>(p, row);
    across<Rows, false>(p, row);
  }

  template <int Rows, bool Plain>
  static HWY_NOINLINE void across(const SparseRows& p, int64_t row) {
    int64_t first = 0;
    if constexpr (Rows == 1 || group_width == 4) {
      for (; first + 4 * lanes<D> <= p.width; first += 4 * lanes<D>)
        tile<Rows, 4, Plain>(p, row, first);
    }
    for (; first + 2 * lanes<D> <= p.width; first += 2 * lanes<D>)
      tile<Rows, 2, Plain>(p, row, first);
    for (; first < p.width; first += lanes<D>)
      tile<Rows, 1, Plain>(p, row, std::min(first, p.width - lanes<D>));
  }
};

template <class Product>
void each_row(const SparseRows& p) {
  for (int64_t row = p.begin; row < p.end;) {
    if (starts_group(p, row)) {
      Product::template rows<group_rows>(p, row);
      row += group_rows;
    } else {
      Product::template rows<1>(p, row++);
    }
  }
}

// Dense rows narrower than a vector are done one lane at a time, since no whole vector fits in
// them.
template <template <class> class Product, class T>
void run_rows(const SparseRows& p) {
  if (p.width >= lanes<hn::ScalableTag<T>>) return each_row<Product<hn::ScalableTag<T>>>(p);
  each_row<Product<hn::CappedTag<T, 1>>>(p);
}

SparseLoop find_sddmm(DType dtype) {
  return dtype == float32 ? &run_rows<Sddmm, float> : &run_rows<Sddmm, double>;
}
SparseLoop find_spmm(DType dtype) {
  return dtype == float32 ? &run_rows<Spmm, float> : &run_rows<Spmm, double>;
}

}  // namespace
}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xp::detail::simd {

HWY_EXPORT(find_sddmm);
HWY_EXPORT(find_spmm);

SparseLoop sddmm_loop(DType dtype) { return HWY_DYNAMIC_DISPATCH(find_sddmm)(dtype); }
SparseLoop spmm_loop(DType dtype) { return HWY_DYNAMIC_DISPATCH(find_spmm)(dtype); }

}  // namespace xp::detail::simd
#endif
