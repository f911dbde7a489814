// This file applies element-wise functions on a device, with a thread for each element. There is
// one kernel for each dtype and KernelKind, which branches on the function. Every thread takes the
// same branch, so the choice costs little, and the kinds keep cheap functions in few registers.

#include "kernels/device/walker.hpp"

#include "core/element_functions.hpp"
#include "kernels/kernels.hpp"

namespace xp::detail::kernels::device {
namespace {

template <class T, KernelKind Kind>
struct Map {
  Walker<max_operands, max_rank> walker;
  void* y;
  Converted<T> inputs[3];
  int arity;
  Function function;

  template <Function F>
  KOKKOS_FORCEINLINE_FUNCTION void try_function(int64_t offset, T a, T b, T c) const {
    constexpr KernelKind kind = kernel_of<F> == KernelKind::bits ? KernelKind::cheap : kernel_of<F>;
    if constexpr (element::is_defined<F, T> && kind == Kind) {
      if (function != F) return;
      if constexpr (F == Function::where) {
        static_cast<T*>(y)[offset] = cast<bool>(a) ? b : c;
      } else {
        static_cast<decltype(element::apply<F>(a, b, c))*>(y)[offset] = element::apply<F>(a, b, c);
      }
    }
  }

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    const auto place = walker(i);
    // A condition is tested in its own dtype, because converting it to T could make it zero.
    const T a = Kind == KernelKind::cheap && function == Function::where
                    ? cast<T>(inputs[0].is_true(place.offset[1]))
                    : inputs[0][place.offset[1]];
    const T b = arity > 1 ? inputs[1][place.offset[2]] : a;
    const T c = Kind == KernelKind::cheap && arity > 2 ? inputs[2][place.offset[3]] : a;
#define XP_TRY(name, ...) try_function<Function::name>(place.offset[0], a, b, c);
    XP_ALL_FUNCTIONS(XP_TRY)
#undef XP_TRY
  }
};

// This kernel has its own name, because it is the only one that is meant to divide 64-bit integers,
// and scripts/lib/check_kernels.py tells it by that name.
template <class T>
struct DivideElements : Map<T, KernelKind::division> {};

}  // namespace

void map(const Executor& exec, const Mapping& mapping) {
  const Array& a = *mapping.inputs[0];
  const Array& b = *mapping.inputs[1];
  const Array& c = *mapping.inputs[2];
  const Walker<max_operands, max_rank> walker(plan_loop({&mapping.y, &a, &b, &c}));
  visit_dtype(mapping.dtype, [&]<class T>(T) {
    const auto kernel = [&]<KernelKind Kind>(std::integral_constant<KernelKind, Kind>) {
      return Map<T, Kind>{walker,
                          mapping.y.data(),
                          {Converted<T>(a), Converted<T>(b), Converted<T>(c)},
                          arity(mapping.function),
                          mapping.function};
    };
    const auto run = [&](const auto& functor) {
      launch_on_device(exec, "xp::map", mapping.y.size(), functor);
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
