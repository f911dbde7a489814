// This file copies and fills on a device, with a thread for each pack, in the order of the
// destination's memory. Only a cast is compiled for each dtype; the rest is compiled for each
// element size.

#include "kernels/device/packs.hpp"

#include <cstring>

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

template <class T>
struct Move {
  PackWalker<2> walker;
  T* to;
  Elements<T> from;

  KOKKOS_FUNCTION void operator()(int64_t thread) const {
    const auto place = walker(thread);
    write_each(to, place.offsets[0], read_each<T>(from, place.offsets[1]));
  }
};

template <class To>
struct Cast {
  PackWalker<2> walker;
  To* to;
  Converted<To> from;

  KOKKOS_FUNCTION void operator()(int64_t thread) const {
    const auto place = walker(thread);
    write_each(to, place.offsets[0], read_pack<To, float, double>(from, place.offsets[1]));
  }
};

template <class T>
struct Fill {
  PackWalker<1> walker;
  T* to;
  T value;

  KOKKOS_FUNCTION void operator()(int64_t thread) const {
    write_each(to, walker(thread).offsets[0], Pack<T>::filled(value));
  }
};

}  // namespace

void copy(const Executor& exec, const Array& to, const Array& from) {
  const PackedLoop loop(plan_loop({&to, &from}));
  const PackWalker<2> walker(loop);
  if (to.dtype() == from.dtype()) {
    return visit_size(to.dtype(), [&]<class T>(T) {
      launch_on_device(exec, "xp::copy", loop.threads(),
                       Move<T>{walker, data_of<T>(to), Elements<T>(from)});
    });
  }
  visit_dtype(to.dtype(), [&]<class To>(To) {
    launch_on_device(exec, "xp::copy", loop.threads(),
                     Cast<To>{walker, data_of<To>(to), Converted<To>(from)});
  });
}

void fill(const Executor& exec, const Array& to, const ElementBytes& element) {
  const PackedLoop loop(plan_loop({&to}));
  visit_size(to.dtype(), [&]<class T>(T value) {
    std::memcpy(&value, element.bytes, sizeof value);
    launch_on_device(exec, "xp::fill", loop.threads(),
                     Fill<T>{PackWalker<1>(loop), data_of<T>(to), value});
  });
}

}  // namespace xp::detail::kernels::device
