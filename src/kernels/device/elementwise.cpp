// This file copies and fills on a device, with a thread for each element, in the order of the
// destination's memory. Only a cast is compiled for each dtype; the rest is compiled for each
// element size.

#include "kernels/device/walker.hpp"

#include <cstring>

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

template <class T>
struct Move {
  Walker<2> walker;
  T* to;
  Elements<T> from;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    to[place.offset[0]] = from[place.offset[1]];
  }
};

template <class To>
struct Cast {
  Walker<2> walker;
  To* to;
  Converted<To> from;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    to[place.offset[0]] = from[place.offset[1]];
  }
};

template <class T>
struct Fill {
  Walker<1> walker;
  T* to;
  T value;

  KOKKOS_FUNCTION void operator()(int64_t i) const { to[walker(i).offset[0]] = value; }
};

}  // namespace

void copy(const Executor& exec, const Array& to, const Array& from) {
  const Walker<2> walker(plan_loop({&to, &from}));
  if (to.dtype() == from.dtype()) {
    return visit_size(to.dtype(), [&]<class T>(T) {
      launch_on_device(exec, "xp::copy", to.size(),
                       Move<T>{walker, data_of<T>(to), Elements<T>(from)});
    });
  }
  visit_dtype(to.dtype(), [&]<class To>(To) {
    launch_on_device(exec, "xp::copy", to.size(),
                     Cast<To>{walker, data_of<To>(to), Converted<To>(from)});
  });
}

void fill(const Executor& exec, const Array& to, const ElementBytes& element) {
  visit_size(to.dtype(), [&]<class T>(T value) {
    std::memcpy(&value, element.bytes, sizeof value);
    launch_on_device(exec, "xp::fill", to.size(),
                     Fill<T>{Walker<1>(plan_loop({&to})), data_of<T>(to), value});
  });
}

}  // namespace xp::detail::kernels::device
