#pragma once

// map, which runs the caller's own function over the elements of Views.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xp/detail/creation_forms.hpp"
#include "xp/detail/divider.hpp"
#include "xp/detail/map_plan.hpp"

namespace xp {
namespace detail {

template <int Rank, class Functor, class Value, class Positions, class... Inputs>
struct MapKernel;

template <int Rank, class Functor, class Value, std::size_t... I, class... Inputs>
struct MapKernel<Rank, Functor, Value, std::index_sequence<I...>, Inputs...> {
  static constexpr int operands = sizeof...(Inputs) + 1;

  MapKernel(const Functor& given, const MapPlan& plan) : functor(given), rank(plan.rank) {
    std::copy_n(plan.data, operands, data);
    for (int axis = 0; axis < rank; ++axis) {
      extents[axis] = plan.extents[axis];
      if (axis + 1 < rank) dividers[axis] = Divider(static_cast<std::uint64_t>(extents[axis]));
      std::copy_n(plan.strides[axis], operands, strides[axis]);
    }
  }

  /// Adds each operand's offset, and returns the coordinate on the innermost axis.
  template <int Axis = 0>
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t locate(std::int64_t position,
                                                  std::int64_t* offsets) const {
    if constexpr (Axis + 1 < Rank) {
      if (Axis + 1 < rank) {
        const auto outer =
            static_cast<std::int64_t>(dividers[Axis].divide(static_cast<std::uint64_t>(position)));
        position -= outer * extents[Axis];
        locate<Axis + 1>(outer, offsets);
      }
    }
    for (int k = 0; k < operands; ++k) offsets[k] += position * strides[Axis][k];
    return position;
  }

  KOKKOS_FUNCTION void operator()(std::int64_t position) const {
    std::int64_t at[operands] = {};
    locate(position, at);
    static_cast<Value*>(data[0])[at[0]] =
        functor(static_cast<const Inputs*>(data[I + 1])[at[I + 1]]...);
  }

  void run_on_host(std::int64_t begin, std::int64_t end) const {
    const bool contiguous = strides[0][0] == 1 && (... && (strides[0][I + 1] == 1));
    const Functor local = functor;  // a copy that the stores cannot alias
    while (begin < end) {
      std::int64_t at[operands] = {};
      const std::int64_t count = std::min(extents[0] - locate(begin, at), end - begin);
      Value* const y = static_cast<Value*>(data[0]) + at[0];
      const void* const x[] = {static_cast<const Inputs*>(data[I + 1]) + at[I + 1]...};
      if (contiguous) {
        for (std::int64_t k = 0; k < count; ++k)
          y[k] = local(static_cast<const Inputs*>(x[I])[k]...);
      } else {
        for (std::int64_t k = 0; k < count; ++k)
          y[k * strides[0][0]] = local(static_cast<const Inputs*>(x[I])[k * strides[0][I + 1]]...);
      }
      begin += count;
    }
  }

  Functor functor;
  void* data[operands];
  int rank;
  std::int64_t extents[Rank] = {};
  Divider dividers[Rank - 1];
  std::int64_t strides[Rank][operands] = {};
};

template <class Kernel>
struct MapShare {
  const Kernel* kernel;
  std::int64_t length;
  std::int64_t size;

  void operator()(std::int64_t part) const {
    kernel->run_on_host(part * length, std::min((part + 1) * length, size));
  }
};

template <class Exec>
Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>> map_range(const MapPlan& plan,
                                                                     std::int64_t count) {
  const auto* given = static_cast<const Exec*>(plan.instance.handle);
  return {given != nullptr ? *given : Exec(), 0, count};
}

template <int Rank, class Functor, class Value, class... Views>
using MapOf = MapKernel<Rank, Functor, Value, std::index_sequence_for<Views...>,
                        typename Views::value_type...>;

template <class Functor, class Value, class Main, class... Others>
void launch_map(const void* erased, const MapPlan& plan) {
  const auto& functor = *static_cast<const Functor*>(erased);
  using Kernel = MapOf<max_rank, Functor, Value, Main, Others...>;
  if constexpr (reaches_operand<DefaultSpace, Main>()) {
    if (plan.for_gpu) {
      // Before Kokkos 5.2, a CUDA closure of 512 bytes makes the host wait.
      constexpr int low_rank = has_device ? 3 : max_rank;
      const auto policy = map_range<DefaultSpace>(plan, plan.size);
      if (plan.rank > low_rank)
        return Kokkos::parallel_for("xp::map", policy, Kernel(functor, plan));
      return Kokkos::parallel_for("xp::map", policy,
                                  MapOf<low_rank, Functor, Value, Main, Others...>(functor, plan));
    }
  }
  if constexpr (reaches_operand<DefaultHostSpace, Main>()) {
    const Kernel kernel(functor, plan);
    if (plan.threads == 1) return kernel.run_on_host(0, plan.size);
    Kokkos::parallel_for("xp::map", map_range<DefaultHostSpace>(plan, plan.threads),
                         MapShare<Kernel>{&kernel, plan.size / plan.threads + 1, plan.size});
  }
}

template <class Y, class Functor, class Main, class... Others>
auto map_views(const Y& y, const Functor& functor, const Main& main, const Others&... others) {
  static_assert((AnyView<Main> && ... && AnyView<Others>),
                "xp::map: the operands must be Views; xp::as_view gives an Array its type");
  static_assert(sizeof...(Others) < max_map_inputs, "xp::map: 12 operands at most");
  static_assert((same_space<Main, Others>() && ...),
                "xp::map: the operands must share a memory space");
  using Value = std::decay_t<std::invoke_result_t<const Functor&, const typename Main::value_type&,
                                                  const typename Others::value_type&...>>;
  static_assert(Element<Value>, "xp::map: the functor must return a number or a bool");
  constexpr bool any_dynamic = (DynamicRankView<Main> || ... || DynamicRankView<Others>);
  using New = NewView<Main, Value,
                      any_dynamic ? dynamic_rank
                                  : std::max({static_rank<Main>(), static_rank<Others>()...})>;
  const Array inputs[] = {borrow(main), borrow(others)...};
  const auto operation = [&](Destination to) {
    return run_map(inputs, dtype_of<Value>, to, &launch_map<Functor, Value, Main, Others...>,
                   &functor);
  };
  if constexpr (is_out<Y>) {
    return produce_into<New>(y, operation);
  } else {
    return produce<New>(operation);
  }
}

}  // namespace detail

/// `map([exec,] functor, views...[, out])` computes functor(elements...) for each element of the
/// broadcast Views, in one kernel and in no fixed order. It takes 1 to 12 Views in one memory
/// space; pass an Array through as_view. The functor returns a number or a bool, and the result is
/// a View of that type in the first operand's memory space and layout. `out` may be an operand.
/// Throws a ShapeError if the shapes do not broadcast.
template <class Functor, class... Operands>
  requires(!detail::ExecutionSpace<Functor> && sizeof...(Operands) > 0)
auto map(const Functor& functor, const Operands&... operands) {
  constexpr std::size_t last = sizeof...(Operands) - 1;
  if constexpr ((detail::is_out<Operands> || ...)) {
    const std::tuple<const Operands&...> given(operands...);
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return detail::map_views(std::get<last>(given), functor, std::get<I>(given)...);
    }(std::make_index_sequence<last>());
  } else {
    return detail::map_views(last, functor, operands...);
  }
}

template <detail::ExecutionSpace Exec, class Functor, class Main, class... Operands>
auto map(const Exec& exec, const Functor& functor, const Main& main, const Operands&... operands) {
  const auto frame = detail::run_on<Main>(exec);
  return xp::map(functor, main, operands...);
}

}  // namespace xp
