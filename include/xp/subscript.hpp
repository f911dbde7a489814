#pragma once

// NumPy's indexing. Integers, slices, new axes and an ellipsis share memory; a mask or an integer
// array makes a copy, and fences.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include "xp/array_or_scalar.hpp"

namespace xp {

struct Slice {
  std::optional<Int> start = std::nullopt;
  std::optional<Int> stop = std::nullopt;
  Int step = 1;
};

/// As Python's slice; `{}` stands for None.
inline Slice slice(std::optional<Int> stop = std::nullopt) { return {.stop = stop}; }
inline Slice slice(std::optional<Int> start, std::optional<Int> stop, Int step = 1) {
  return {start, stop, step};
}

struct NewAxis {};
struct Ellipsis {};
inline constexpr NewAxis newaxis;
inline constexpr Ellipsis ellipsis;

/// One item between the brackets.
struct Subscript {
  template <detail::Integer T>
  Subscript(T position) : item(std::int64_t{Int(position)}) {}
  Subscript(Int position) : item(std::int64_t{position}) {}
  Subscript(const Slice& range) : item(range) {}
  Subscript(NewAxis marker) : item(marker) {}
  Subscript(Ellipsis marker) : item(marker) {}
  Subscript(Array array) : item(std::move(array)) {}
  template <detail::AnyView V>
  Subscript(const V& view) : item(Array(view)) {}

  std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Array> item;
};

/// x(...) and x.set({...}, values), for subscripts that are known only at run time.
Array getitem(const Array& x, std::span<const Subscript> subscripts);
void setitem(const Array& x, std::span<const Subscript> subscripts, const ArrayOrScalar& values);

template <class... Subscripts>
Array Array::operator()(const Subscripts&... subscripts) const {
  const std::initializer_list<Subscript> list{Subscript(subscripts)...};
  return getitem(*this, {list.begin(), list.size()});
}

}  // namespace xp
