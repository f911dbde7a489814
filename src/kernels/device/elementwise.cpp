#include "kernels/device/walker.hpp"

#include <cstring>

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

template <class T>
struct Move {
  Walker<2> walker;
  T* to;
  const T* from;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    to[place.offset[0]] = from[place.offset[1]];
  }
};

template <class To>
struct Cast {
  Walker<2> walker;
  To* to;
  const void* from;
  DType from_dtype;

  KOKKOS_FUNCTION To read(int64_t offset) const {
    if (from_dtype == DType::complex64)
      return cast<To>(static_cast<const Complex<float>*>(from)[offset]);
    if (from_dtype == DType::complex128)
      return cast<To>(static_cast<const Complex<double>*>(from)[offset]);
    return load_real<To>(from, from_dtype, offset);
  }

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    to[place.offset[0]] = read(place.offset[1]);
  }
};

template <class T>
struct Fill {
  Walker<1> walker;
  T* to;
  T value;

  KOKKOS_FUNCTION void operator()(int64_t i) const { to[walker(i).offset[0]] = value; }
};

template <class T>
struct Map {
  Walker<3> walker;
  T* y;
  const T* a;
  const T* b;
  Function function;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    const T x = a[place.offset[1]];
    if (function == Function::sigmoid) {
      const T small = Kokkos::exp(-Kokkos::abs(x));
      y[place.offset[0]] = (x < 0 ? small : 1) / (1 + small);
    } else if (function == Function::exp_of_difference) {
      y[place.offset[0]] = Kokkos::exp(x - b[place.offset[2]]);
    } else {
      const T divisor = b[place.offset[2]];
      y[place.offset[0]] = divisor == 0 ? 0 : x / divisor;
    }
  }
};

}  // namespace

void copy(const Executor& exec, const Array& to, const Array& from) {
  const Walker<2> walker(plan_loop({&to, &from}));
  if (to.dtype() == from.dtype()) {
    return visit_size(to.dtype(), [&]<class T>(T) {
      launch_on_device(exec, "xp::copy", to.size(),
                       Move<T>{walker, data_of<T>(to), data_of<T>(from)});
    });
  }
  visit_dtype(to.dtype(), [&]<class To>(To) {
    launch_on_device(exec, "xp::copy", to.size(),
                     Cast<To>{walker, data_of<To>(to), from.data(), from.dtype()});
  });
}

void fill(const Executor& exec, const Array& to, const ElementBytes& element) {
  visit_size(to.dtype(), [&]<class T>(T value) {
    std::memcpy(&value, element.bytes, sizeof value);
    launch_on_device(exec, "xp::fill", to.size(),
                     Fill<T>{Walker<1>(plan_loop({&to})), data_of<T>(to), value});
  });
}

void map(const Executor& exec, Function function, const Array& y, const Array& a, const Array& b) {
  visit_float(y.dtype(), [&]<class T>(T) {
    launch_on_device(exec, "xp::map", y.size(),
                     Map<T>{Walker<3>(plan_loop({&y, &a, &b})), data_of<T>(y), data_of<T>(a),
                            data_of<T>(b), function});
  });
}

}  // namespace xp::detail::kernels::device
