#pragma once

// Turns C++ scalars, containers and nested lists into host Arrays.

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <type_traits>

#include "xp/detail/ops.hpp"

namespace xp::detail {

template <class T>
concept Container = !AnyView<T> && requires(const T& values) {
  std::begin(values);
  std::size(values);
};

template <class T>
struct LiteralTraits {
  using Value = T;
  static constexpr int rank = 0;
};
template <Container T>
struct LiteralTraits<T> {
  using Inner = LiteralTraits<std::iter_value_t<decltype(std::begin(std::declval<const T&>()))>>;
  using Value = typename Inner::Value;
  static constexpr int rank = Inner::rank + 1;
};

template <class T>
concept Literal = Element<typename LiteralTraits<T>::Value>;

/// Like a Python literal, a scalar or a braced list names no dtype.
template <class T>
inline constexpr bool is_untyped = Element<T>;
template <class T>
inline constexpr bool is_untyped<std::initializer_list<T>> = true;

template <class T>
void measure_literal(const T& values, Shape& shape) {
  if constexpr (Container<T>) {
    shape.push_back(std::size(values));
    if (std::size(values) > 0) {
      measure_literal(*std::begin(values), shape);
    } else {
      for (int axis = 1; axis < LiteralTraits<T>::rank; ++axis) shape.push_back(0);
    }
  }
}

template <class T, class Value>
void flatten_literal([[maybe_unused]] const char* name, const T& values,
                     [[maybe_unused]] const Shape& shape, [[maybe_unused]] int axis, Value*& next) {
  if constexpr (Container<T>) {
    const auto length = static_cast<std::int64_t>(std::size(values));
    if (length != shape[axis]) throw_ragged(name, axis, shape[axis], length);
    for (const auto& inner : values) flatten_literal(name, inner, shape, axis + 1, next);
  } else {
    *next++ = values;
  }
}

/// Valid while `values` lives.
template <Literal T>
Array borrow_literal(const char* name, const T& values) {
  using Value = typename LiteralTraits<T>::Value;
  static_assert(LiteralTraits<T>::rank <= max_rank, "xp: containers may be nested 8 deep at most");
  Shape shape;
  measure_literal(values, shape);
  if constexpr (LiteralTraits<T>::rank == 1 && requires { std::data(values); }) {
    return ArrayAccess::make(
        {const_cast<Value*>(std::data(values)), dtype_of<Value>, Space::host, false, shape, {1}});
  } else {
    Array flat = literal_buffer(name, shape, dtype_of<Value>);
    auto* next = static_cast<Value*>(flat.data());
    flatten_literal(name, values, shape, 0, next);
    return flat;
  }
}

}  // namespace xp::detail
