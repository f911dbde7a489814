// This file computes sddmm and spmm on a device, with a thread for each element of the result, or
// for each pack of them. Dense rows are read in packs where they are aligned. There are no atomics,
// so the sums have the same bits on every run.

#include "kernels/device/packs.hpp"

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

template <class T>
struct HeadRows {
  explicit HeadRows(const Array& array)
      : data(data_of<T>(array)), head_stride(array.strides()[0]), stride(array.strides()[1]) {}
  KOKKOS_FORCEINLINE_FUNCTION T* operator()(int64_t head, int64_t row) const {
    return data + head * head_stride + row * stride;
  }

  bool lie_in_packs() const { return aligns_packs(data, head_stride | stride); }

  T* data;
  int64_t head_stride;
  int64_t stride;
};

template <class T>
struct SparseOperands {
  explicit SparseOperands(const SparseProduct& product)
      : offsets(data_of<const int64_t>(product.offsets)),
        columns(data_of<const int32_t>(product.columns)),
        values(product.values),
        of_rows(product.of_rows),
        of_columns(product.of_columns) {}

  const int64_t* offsets;
  const int32_t* columns;
  HeadRows<T> values;
  HeadRows<T> of_rows;
  HeadRows<T> of_columns;
};

// This is sddmm. A thread searches for the row of its entry, so a long row is shared out like any
// other. The first `packs` packs of each dense row are aligned.
template <class T>
struct SampleDots {
  Walker<2, 2> walker;  // It gives the entry and the head.
  SparseOperands<T> operands;
  int64_t rows;
  int64_t width;
  int64_t packs;

  KOKKOS_FUNCTION void operator()(int64_t item) const {
    const auto place = walker(item);
    const int64_t entry = place.offset[0];
    const int64_t head = place.offset[1];
    const T* other = operands.of_columns(head, operands.columns[entry]);
    const T* own = operands.of_rows(
        head, first_where(0, rows, [&](int64_t row) { return operands.offsets[row + 1] > entry; }));
    Pack<T> sums{};
    for (int64_t pack = 0; pack < packs; ++pack) {
      const Pack<T> a = reinterpret_cast<const Pack<T>*>(own)[pack];
      const Pack<T> b = reinterpret_cast<const Pack<T>*>(other)[pack];
      XP_UNROLLED
      for (int k = 0; k < pack_size; ++k) sums[k] += a[k] * b[k];
    }
    // The order of the terms does not depend on the alignment.
    for (int64_t first = packs * pack_size; first < width; first += pack_size) {
      XP_UNROLLED
      for (int k = 0; k < pack_size; ++k) {
        if (first + k < width) sums[k] += own[first + k] * other[first + k];
      }
    }
    *operands.values(head, entry) = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
};

// This is spmm. Neighbouring threads lie across the width, so that every read of a dense row
// coalesces, and each takes `Width` elements.
template <class T, int Width>
struct SumRows {
  using Piece = std::conditional_t<Width == 1, T, Pack<T>>;

  Walker<3, 3> walker;  // It gives the row, the head and the place across the width.
  SparseOperands<T> operands;
  const int64_t* order;

  KOKKOS_FUNCTION void operator()(int64_t item) const {
    const auto place = walker(item);
    const int64_t row = place.offset[0];
    const int64_t head = place.offset[1];
    const int64_t i = place.offset[2];
    Piece total{};
    for (int64_t k = operands.offsets[row], end = operands.offsets[row + 1]; k < end; ++k) {
      const T value = *operands.values(head, order != nullptr ? order[k] : k);
      const Piece piece =
          reinterpret_cast<const Piece*>(operands.of_columns(head, operands.columns[k]))[i];
      if constexpr (Width == 1) {
        total += value * piece;
      } else {
        XP_UNROLLED
        for (int j = 0; j < Width; ++j) total[j] += value * piece[j];
      }
    }
    reinterpret_cast<Piece*>(operands.of_rows(head, row))[i] = total;
  }
};

template <class T, int Width>
void sum_rows(const Executor& exec, const SparseProduct& product) {
  Loop pieces;
  pieces.push({product.offsets.size() - 1, {{1, 0, 0}}});
  pieces.push({product.values.shape()[0], {{0, 1, 0}}});
  pieces.push({product.of_rows.shape()[2] / Width, {{0, 0, 1}}});
  const auto* order = product.order != nullptr ? data_of<const int64_t>(*product.order) : nullptr;
  launch_on_device(exec, "xp::spmm", pieces.size(),
                   SumRows<T, Width>{Walker<3, 3>(pieces), SparseOperands<T>(product), order});
}

template <class T>
bool lies_in_packs(const SparseProduct& product) {
  return HeadRows<T>(product.of_rows).lie_in_packs() &&
         HeadRows<T>(product.of_columns).lie_in_packs();
}

}  // namespace

void sddmm(const Executor& exec, const SparseProduct& product) {
  const int64_t width = product.of_rows.shape()[2];
  Loop dots;
  dots.push({product.values.shape()[1], {{1, 0}}});
  dots.push({product.values.shape()[0], {{0, 1}}});
  visit_float(product.values.dtype(), [&]<class T>(T) {
    launch_on_device(
        exec, "xp::sddmm", dots.size(),
        SampleDots<T>{Walker<2, 2>(dots), SparseOperands<T>(product), product.offsets.size() - 1,
                      width, lies_in_packs<T>(product) ? width / pack_size : 0});
  });
}

void spmm(const Executor& exec, const SparseProduct& product) {
  visit_float(product.values.dtype(), [&]<class T>(T) {
    const bool in_packs = product.of_rows.shape()[2] % pack_size == 0 && lies_in_packs<T>(product);
    return in_packs ? sum_rows<T, pack_size>(exec, product) : sum_rows<T, 1>(exec, product);
  });
}

}  // namespace xp::detail::kernels::device
