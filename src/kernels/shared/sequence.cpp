// This file computes each element of a sequence from its position alone, so rounding errors do not
// accumulate and the division among threads does not matter.

#include "kernels/shared/launch.hpp"

#include "kernels/shared/sequence.hpp"

namespace xp::detail::kernels {
namespace {

template <class T>
struct Count {
  T* y;
  int64_t stride;
  uint64_t start;
  uint64_t step;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    y[i * stride] = static_cast<T>(start + static_cast<uint64_t>(i) * step);
  }
};

// This product is never fused with a sum, so that every back end rounds alike. CMake tells the
// host's compiler so for this file.
KOKKOS_INLINE_FUNCTION double rounded_product(double a, double b) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(a, b);
#else
  return a * b;
#endif
}

template <class T, bool Powers>
struct Steps {
  T* y;
  int64_t stride;
  double start;
  double step;
  double scale;
  int64_t last_position;
  double last;
  double base;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const double value =
        i == last_position ? last : scale * (start + rounded_product(static_cast<double>(i), step));
    y[i * stride] = static_cast<T>(Powers ? Kokkos::pow(base, value) : value);
  }
};

template <class T, bool Powers>
void launch_steps(const Executor& exec, const Array& y, const RealSequence& sequence) {
  const double scale = sequence.halved ? 2 : 1;
  launch(exec, "xp::sequence", y.size(),
         Steps<T, Powers>{data_of<T>(y), y.strides()[0], sequence.start / scale, sequence.step,
                          scale, sequence.last ? y.size() - 1 : -1, sequence.last.value_or(0),
                          sequence.base.value_or(0)});
}

}  // namespace

void integer_sequence(const Executor& exec, const Array& y, uint64_t start, uint64_t step) {
  visit_size(y.dtype(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      launch(exec, "xp::sequence", y.size(), Count<T>{data_of<T>(y), y.strides()[0], start, step});
    }
  });
}

void real_sequence(const Executor& exec, const Array& y, const RealSequence& sequence) {
  visit_float(y.dtype(), [&]<class T>(T) {
    return sequence.base ? launch_steps<T, true>(exec, y, sequence)
                         : launch_steps<T, false>(exec, y, sequence);
  });
}

}  // namespace xp::detail::kernels
