// This file computes sddmm and spmm on a device. Neighbouring lanes lie across the width, so that
// every read of a dense row coalesces. There are no atomics, so the sums have the same bits on
// every run.

#include "kernels/device/teams.hpp"

#include "kernels/device/walker.hpp"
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

constexpr int64_t entries_per_run = 8;

// This is sddmm. An item is a run of consecutive entries of one head, whatever rows they lie in.
// Every item therefore makes the same number of reductions, and a long row is shared out like any
// other.
template <class T>
struct SampleDots {
  Walker<2, 2> walker;  // It gives the run's first entry and the head.
  SparseOperands<T> operands;
  int64_t rows;
  int64_t entries;
  int64_t width;

  KOKKOS_FUNCTION void operator()(Lanes& lanes, int64_t item) const {
    const auto place = walker(item);
    const int64_t head = place.offset[1];
    int64_t row = 0;
    for (int64_t step = 0; step < entries_per_run; ++step) {
      if (place.offset[0] + step >= entries) lanes.rest();
      const int64_t k = Kokkos::min(place.offset[0] + step, entries - 1);
      const auto ends_after = [&](int64_t candidate) {
        return operands.offsets[candidate + 1] > k;
      };
      if (!ends_after(row))
        row = ends_after(row + 1) ? row + 1 : first_where(row, rows, ends_after);
      const T* own = operands.of_rows(head, row);
      const T* other = operands.of_columns(head, operands.columns[k]);
      const T dot = lanes.sum<T>(0, width, [&](int64_t i) { return own[i] * other[i]; });
      lanes.once([&] { *operands.values(head, k) = dot; });
    }
  }
};

// This is spmm, with a thread for each element of the result.
template <class T>
struct SumRows {
  Walker<3, 3> walker;  // It gives the row, the head and the place across the width.
  SparseOperands<T> operands;
  const int64_t* order;

  KOKKOS_FUNCTION void operator()(int64_t item) const {
    const auto place = walker(item);
    const int64_t row = place.offset[0];
    const int64_t head = place.offset[1];
    const int64_t i = place.offset[2];
    T total = 0;
    for (int64_t k = operands.offsets[row], end = operands.offsets[row + 1]; k < end; ++k) {
      total += *operands.values(head, order != nullptr ? order[k] : k) *
               operands.of_columns(head, operands.columns[k])[i];
    }
    operands.of_rows(head, row)[i] = total;
  }
};

}  // namespace

void sddmm(const Executor& exec, const SparseProduct& product) {
  const int64_t entries = product.values.shape()[1];
  const int64_t width = product.of_rows.shape()[2];
  Loop runs;
  runs.push({ceil_div(entries, entries_per_run), {{entries_per_run, 0}}});
  runs.push({product.values.shape()[0], {{0, 1}}});
  visit_float(product.values.dtype(), [&]<class T>(T) {
    launch_lanes(exec, "xp::sddmm", runs.size(), lanes_for(width),
                 SampleDots<T>{Walker<2, 2>(runs), SparseOperands<T>(product),
                               product.offsets.size() - 1, entries, width});
  });
}

void spmm(const Executor& exec, const SparseProduct& product) {
  Loop elements;
  elements.push({product.offsets.size() - 1, {{1, 0, 0}}});
  elements.push({product.values.shape()[0], {{0, 1, 0}}});
  elements.push({product.of_rows.shape()[2], {{0, 0, 1}}});
  const auto* order = product.order != nullptr ? data_of<const int64_t>(*product.order) : nullptr;
  visit_float(product.values.dtype(), [&]<class T>(T) {
    launch_on_device(exec, "xp::spmm", elements.size(),
                     SumRows<T>{Walker<3, 3>(elements), SparseOperands<T>(product), order});
  });
}

}  // namespace xp::detail::kernels::device
