#pragma once

// NumPy's indexing, for Arrays. Integers, slices, new axes and an ellipsis share memory; a mask or
// an integer array makes a copy, and fences.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include "xp/array_or_scalar.hpp"

namespace xp {

/// Selects every `step`-th entry from `start` up to but without `stop`, as Python's slice does. A
/// negative end counts from the end of the axis, ends are clipped, and the step may be negative.
struct Slice {
  std::optional<Int> start = std::nullopt;
  std::optional<Int> stop = std::nullopt;
  Int step = 1;
};

/// Returns Python's slice(stop), which is the whole axis if `stop` is left out.
inline Slice slice(std::optional<Int> stop = std::nullopt) { return {.stop = stop}; }

/// Returns Python's slice(start, stop, step); `{}` stands for None.
inline Slice slice(std::optional<Int> start, std::optional<Int> stop, Int step = 1) {
  return {start, stop, step};
}

/// These are the types of `newaxis` and `ellipsis`.
struct NewAxis {};
struct Ellipsis {};

/// As a subscript, this adds an axis of extent 1.
inline constexpr NewAxis newaxis;

/// As a subscript, this stands for every axis that the other subscripts leave.
inline constexpr Ellipsis ellipsis;

/// Holds one item between the brackets. An integer, a Slice, `newaxis`, `ellipsis`, and a View or
/// an Array of bools or integers each convert to it implicitly.
struct Subscript {
  template <detail::Integer T>
  Subscript(T position) : item(std::int64_t{Int(position)}) {}
  Subscript(Int position) : item(std::int64_t{position}) {}
  Subscript(Size position) : Subscript(Int(position)) {}
  Subscript(const Slice& range) : item(range) {}
  Subscript(NewAxis marker) : item(marker) {}
  Subscript(Ellipsis marker) : item(marker) {}
  Subscript(Array array) : item(std::move(array)) {}
  template <detail::AnyView V>
  Subscript(const V& view) : item(Array(view)) {}

  std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Array> item;
};

/// Returns x(...), for subscripts that are known only at run time. Throws an IndexError for an
/// index out of range, too many subscripts, a second ellipsis or a mask that does not match its
/// axes. A step of 0 is a ValueError, and an array of neither bools nor integers a TypeError.
Array getitem(const Array& x, std::span<const Subscript> subscripts);

/// Does x.set({...}, values), for subscripts that are known only at run time. Throws as getitem
/// does, and also a ShapeError unless `values` broadcasts to the selection, a TypeError unless its
/// dtype promotes to that of `x`, and a ValueError if a number does not fit or the selection cannot
/// be written.
void setitem(const Array& x, std::span<const Subscript> subscripts, const ArrayOrScalar& values);

template <class... Subscripts>
Array Array::operator()(const Subscripts&... subscripts) const {
  const std::initializer_list<Subscript> list{Subscript(subscripts)...};
  return getitem(*this, {list.begin(), list.size()});
}

}  // namespace xp
