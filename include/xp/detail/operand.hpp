#pragma once

// What the adapters assert about their operands. Each test passes whatever only run time can tell.

#include <type_traits>

#include "xp/detail/view_adapter.hpp"

namespace xp {

class IndexPlan;

namespace detail {

template <class T>
concept ExecutionSpace = Kokkos::is_execution_space<T>::value;

template <class T>
concept Operand = AnyView<T> || std::is_same_v<T, Array>;

template <class T>
concept IndexSource = Operand<T> || std::is_same_v<T, IndexPlan>;

template <class T>
concept ValueSource =
    Operand<T> || Element<T> || std::is_same_v<T, Scalar> || std::is_same_v<T, Size>;

template <class T>
constexpr bool has_rank(int rank) {
  return static_rank<T>() == dynamic_rank || static_rank<T>() == rank;
}

template <class T>
constexpr bool has_axes() {
  return static_rank<T>() != 0;
}

template <class A, class B>
constexpr bool same_rank() {
  return static_rank<A>() == dynamic_rank || has_rank<B>(static_rank<A>());
}

template <class A, class B>
constexpr bool rank_at_most() {
  return static_rank<B>() == dynamic_rank || static_rank<A>() <= static_rank<B>();
}

template <class T, class Test>
constexpr bool holds([[maybe_unused]] Test test) {
  if constexpr (AnyView<T>) {
    return test(dtype_of<typename T::value_type>);
  } else {
    return true;
  }
}

/// A void T names none.
template <class T>
constexpr std::optional<DType> named_dtype() {
  if constexpr (std::is_void_v<T>) {
    return std::nullopt;
  } else {
    return dtype_of<T>;
  }
}

template <class Y, class T>
constexpr bool holds_type() {
  return holds<Y>([](DType dtype) { return named_dtype<T>().value_or(dtype) == dtype; });
}

template <class From, class To>
constexpr bool widens() {
  if constexpr (AnyView<From> && AnyView<To>) {
    return widens_to(dtype_of<typename From::value_type>, dtype_of<typename To::value_type>);
  } else {
    return true;
  }
}

template <class A, class B>
constexpr bool same_dtype() {
  return widens<A, B>() && widens<B, A>();
}

template <class T>
constexpr bool is_writable() {
  if constexpr (AnyView<T>) {
    return !std::is_const_v<typename T::value_type>;
  } else {
    return true;
  }
}

template <class Exec, class T>
constexpr bool reaches_operand() {
  if constexpr (AnyView<T>) {
    return reaches<Exec, typename T::memory_space>;
  } else {
    return true;
  }
}

/// Whether one execution space can reach both.
template <class A, class B>
constexpr bool same_space() {
  return (reaches_operand<DefaultSpace, A>() && reaches_operand<DefaultSpace, B>()) ||
         (reaches_operand<DefaultHostSpace, A>() && reaches_operand<DefaultHostSpace, B>());
}

template <class... Operands>
inline constexpr bool any_array = std::disjunction_v<std::is_same<Operands, Array>...>;

template <bool Erased, class Main, class Value, int Rank>
struct ResultType {
  using type = Array;
};
template <class Main, class Value, int Rank>
struct ResultType<false, Main, Value, Rank> {
  using type =
      NewView<Main,
              std::conditional_t<std::is_void_v<Value>, typename Main::non_const_value_type, Value>,
              Rank>;
};

/// A new result in `Main`'s space and layout, or an Array if any operand is one. A void `Value`
/// stands for `Main`'s.
template <class Value, int Rank, class Main, class... Others>
using Result = typename ResultType<any_array<Main, Others...>, Main, Value, Rank>::type;

/// The same, with `Main`'s dtype and rank too.
template <class Main, class... Others>
using ResultLike = Result<void, static_rank<Main>(), Main, Others...>;

/// What an in-place call returns.
template <class X, class... Others>
using InPlace = std::conditional_t<any_array<Others...>, Array, X>;

template <ValueSource V>
ValueOperand borrow_values(const V& values) {
  if constexpr (Operand<V>) {
    return {borrow(values)};
  } else {
    return {Array(), Scalar(values)};
  }
}

}  // namespace detail
}  // namespace xp
