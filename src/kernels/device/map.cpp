// This file applies element-wise functions on a device, with a thread for each pack. There is
// one kernel for each dtype and KernelKind, which branches on the function. Every thread takes the
// same branch, so the choice costs little, and the kinds keep cheap functions in few registers.

#include "kernels/device/packs.hpp"

#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

// A closure has no room for the walker of four operands on every axis.
constexpr int most_map_axes = max_rank - 1;

// A condition is tested in its own dtype, because converting it to T could make it zero.
template <class T>
struct Condition {
  KOKKOS_FORCEINLINE_FUNCTION T operator[](int64_t offset) const {
    return cast<T>(input.is_true(offset));
  }
  KOKKOS_FORCEINLINE_FUNCTION const void* data_if(DType dtype) const {
    return input.data_if(dtype);
  }

  const Converted<T>& input;
};

template <class T, KernelKind Kind>
struct Map {
  PackWalker<max_operands, most_map_axes> walker;
  void* y;
  Converted<T> inputs[3];
  int arity;
  Function function;

  template <Function F>
  KOKKOS_FORCEINLINE_FUNCTION void write(const Spaced& to, Pack<T> a, Pack<T> b, Pack<T> c) const {
    constexpr KernelKind kind = kernel_of<F> == KernelKind::bits ? KernelKind::cheap : kernel_of<F>;
    if constexpr (element::is_defined<F, T> && kind == Kind) {
      XP_NOT_UNROLLED
      for (int k = 0; k < to.count; ++k) {
        const auto result =
            element::apply<F>(as_input_of<F>(a.take_first()), b.take_first(), c.take_first());
        static_cast<std::remove_const_t<decltype(result)>*>(y)[to[k]] = result;
      }
    }
  }

  template <Function F>
  static KOKKOS_FORCEINLINE_FUNCTION auto as_input_of(T first) {
    return cast<std::conditional_t<F == Function::where, bool, T>>(first);
  }

  KOKKOS_FUNCTION void operator()(int64_t thread) const {
    const auto place = walker(thread);
    const Pack<T> a = Kind == KernelKind::cheap && function == Function::where
                          ? read_pack<T, bool>(Condition<T>{inputs[0]}, place.offsets[1])
                          : read_pack<T, T>(inputs[0], place.offsets[1]);
    const Pack<T> b = arity > 1 ? read_pack<T, T>(inputs[1], place.offsets[2]) : Pack<T>{};
    const Pack<T> c = Kind == KernelKind::cheap && arity > 2
                          ? read_pack<T, T>(inputs[2], place.offsets[3])
                          : Pack<T>{};
#define XP_CASE(name, ...) \
  case Function::name:     \
    return write<Function::name>(place.offsets[0], a, b, c);
    switch (function) { XP_ALL_FUNCTIONS(XP_CASE) }
#undef XP_CASE
  }
};

// This kernel has its own name, because it is the only one that is meant to divide 64-bit integers,
// and scripts/lib/check_kernels.py tells it by that name.
template <class T>
struct DivideElements : Map<T, KernelKind::division> {};

// Every axis of such a mapping is longer than 1, and the shortest of so many has few slices.
void map_in_slices(const Executor& exec, const Mapping& mapping) {
  const Shape& shape = mapping.y.shape();
  const auto axis = static_cast<int>(std::ranges::min_element(shape) - shape.begin());
  for (int64_t k = 0; k < shape[axis]; ++k) {
    const Array y = narrow(mapping.y, axis, k, 1);
    const Array a = narrow(*mapping.inputs[0], axis, k, 1);
    const Array b = narrow(*mapping.inputs[1], axis, k, 1);
    const Array c = narrow(*mapping.inputs[2], axis, k, 1);
    device::map(exec, {mapping.function, mapping.dtype, y, {&a, &b, &c}});
  }
}

}  // namespace

void map(const Executor& exec, const Mapping& mapping) {
  const Array& a = *mapping.inputs[0];
  const Array& b = *mapping.inputs[1];
  const Array& c = *mapping.inputs[2];
  const Loop whole = plan_loop({&mapping.y, &a, &b, &c});
  if (whole.rank > most_map_axes) return map_in_slices(exec, mapping);
  const PackedLoop loop(whole);
  const PackWalker<max_operands, most_map_axes> walker(loop);
  visit_dtype(mapping.dtype, [&]<class T>(T) {
    const auto kernel = [&]<KernelKind Kind>(std::integral_constant<KernelKind, Kind>) {
      return Map<T, Kind>{walker,
                          mapping.y.data(),
                          {Converted<T>(a), Converted<T>(b), Converted<T>(c)},
                          arity(mapping.function),
                          mapping.function};
    };
    const auto run = [&](const auto& functor) {
      launch_on_device(exec, "xp::map", loop.threads(), functor);
    };
    const KernelKind kind = traits(mapping.function).kernel;
    // A costly or dividing kernel is compiled only for the dtypes that pow or remainder takes.
    if constexpr (element::is_defined<Function::pow, T>) {
      if (kind == KernelKind::costly)
        return run(kernel(std::integral_constant<KernelKind, KernelKind::costly>()));
    }
    if constexpr (element::is_defined<Function::remainder, T>) {
      if (kind == KernelKind::division)
        return run(
            DivideElements<T>{kernel(std::integral_constant<KernelKind, KernelKind::division>())});
    }
    run(kernel(std::integral_constant<KernelKind, KernelKind::cheap>()));
  });
}

}  // namespace xp::detail::kernels::device
