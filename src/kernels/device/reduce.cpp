// This file does one pass of a reduction on a device, with a thread for each element of the result.
// Along the fastest axis, neighbouring threads take interleaved elements, so that their reads
// coalesce, unless the caller needs consecutive blocks.

#include "kernels/device/packs.hpp"

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

// Block b starts at b * block_start, and takes every step-th element of the next `block_span`.
// These three numbers describe both consecutive and interleaved blocks.
template <class T>
struct Reduce {
  Walker<2> walker;  // Its operands are x and y, and the axis of the blocks is marked.
  T* y;
  Converted<T> x;
  Function function;
  int64_t stride;
  int64_t length;
  int64_t block_start;
  int64_t block_span;
  int64_t step;

  template <Function F>
  KOKKOS_FORCEINLINE_FUNCTION void try_function(T& total, const Pack<T>& values, int begin,
                                                int end) const {
    if constexpr (element::is_defined<F, T>) {
      if (function != F) return;
      XP_UNROLLED
      for (int k = 0; k < pack_size; ++k) {
        if (k >= begin && k < end) total = element::apply<F>(total, values[k]);
      }
    }
  }

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    const int64_t first = place.coordinate * block_start;
    const int64_t end = Kokkos::min(first + block_span, length);
    T total{};
    for (int64_t next = first; next < end; next += pack_size * step) {
      int count = 0;
      for (int k = 0; k < pack_size; ++k) count += next + k * step < end ? 1 : 0;
      const Pack<T> values =
          read_pack<T, T>(x, {place.offset[0] + next * stride, step * stride, count});
      if (next == first) total = values[0];
      const int skipped = next == first ? 1 : 0;
      try_function<Function::add>(total, values, skipped, count);
      try_function<Function::multiply>(total, values, skipped, count);
      try_function<Function::maximum>(total, values, skipped, count);
      try_function<Function::minimum>(total, values, skipped, count);
    }
    y[place.offset[1]] = total;
  }
};

}  // namespace

int64_t reduction_block(const Executor& /*exec*/, const Array& /*x*/, int /*axis*/) { return 16; }

void reduce(const Executor& exec, const Reduction& reduction) {
  const Array& x = reduction.x;
  const Array& y = reduction.y;
  const int64_t length = x.shape()[reduction.axis];
  const BlockLoop blocks(x, y, reduction.axis);
  const bool interleaves = blocks.is_fastest && !reduction.consecutive;
  visit_dtype(y.dtype(), [&]<class T>(T) {
    launch_on_device(
        exec, "xp::reduce", y.size(),
        Reduce<T>{Walker<2>(blocks.loop, blocks.axis), data_of<T>(y), Converted<T>(x),
                  reduction.function, x.strides()[reduction.axis], length,
                  interleaves ? 1 : reduction.block, interleaves ? length : reduction.block,
                  interleaves ? y.shape()[reduction.axis] : 1});
  });
}

}  // namespace xp::detail::kernels::device
