#pragma once

// The overloads that the creation functions share. They are function templates, so that a call can
// name its element type, and braces hide a type from deduction; so macros spell the forms out.

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "xp/detail/call_forms.hpp"
#include "xp/detail/creation_ops.hpp"
#include "xp/detail/shape_forms.hpp"

namespace xp::detail {

template <class T>
inline constexpr bool is_out = false;
template <class Y>
inline constexpr bool is_out<Out<Y>> = true;

/// Extents as separate arguments; `out` may follow them.
template <class T>
concept ExtentOrOut = Integer<T> || std::is_same_v<T, Int> || std::is_same_v<T, Size> || is_out<T>;

/// `.dtype` in a typed call must agree with T, which the result's allocation checks.
template <class T>
std::optional<DType> dtype_or(std::optional<DType> named) {
  return named ? named : named_dtype<T>();
}

/// Runs `make(Creation)`, and makes a leaf of the result if the options ask for one.
template <class T, class Options, class Make>
Array run_creation(Creation creation, const Options& options, const Make& make) {
  creation.dtype = dtype_or<T>(options.dtype);
  Tape* const tape =
      tape_for_leaf(creation.name, options.requires_grad, options.tape, creation.destination);
  return tape != nullptr ? make_leaf(creation.name, *tape, make(creation)) : make(creation);
}

/// A View of T in the memory of `Exec`; an Array if T is void or the rank is not in the type.
template <class T, int Rank, class Exec, class Options, class Make>
auto create(const char* name, const Shape& shape, const Options& options, const Make& make) {
  const auto operation = [&](Destination to) {
    return run_creation<T>({name, shape, {}, to}, options, make);
  };
  if constexpr (std::is_void_v<T> || Rank == dynamic_rank) {
    return produce<Array>(operation);
  } else {
    return produce<FreshView<T, Rank, Exec>>(operation);
  }
}

template <class T, int Rank, class Y, class Options, class Make>
Y create_into(const char* name, const Shape& shape, const Out<Y>& y, const Options& options,
              const Make& make) {
  static_assert(Rank == dynamic_rank || has_rank<Y>(Rank),
                "xp: `out` must have the rank of the result");
  static_assert(holds_type<Y, T>(), "xp: `out` must have the dtype of the result");
  return produce_into<Array>(
      y, [&](Destination to) { return run_creation<T>({name, shape, {}, to}, options, make); });
}

template <class T, class Exec, class Make, class... Arguments>
auto create_from_extents(const char* name, const Make& make, const Arguments&... arguments) {
  constexpr int rank = (0 + ... + (is_out<Arguments> ? 0 : 1));
  static_assert(rank <= max_rank, "xp: a shape may have 8 axes at most");
  const std::tuple<const Arguments&...> all(arguments...);
  const Shape shape = [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
    return Shape{Int(std::get<Axis>(all))...};
  }(std::make_index_sequence<rank>());
  if constexpr (rank == sizeof...(Arguments)) {
    return create<T, rank, Exec>(name, shape, CreateOptions{}, make);
  } else {
    return create_into<T, rank>(name, shape, std::get<rank>(all), CreateOptions{}, make);
  }
}

template <class T, class X, class Make>
auto like_op(const char* name, const X& x, const CreateOptions& options, const Make& make) {
  return [=, &x, &make](Destination to) {
    const Array like = borrow(x);
    return run_creation<T>({name, like.shape(), {}, to, &like}, options, make);
  };
}

}  // namespace xp::detail

// Emits FORM twice: without an instance, and with one first.
#define XP_DETAIL_WITH_INSTANCE(FORM, ...)                       \
  FORM((class Exec = detail::DefaultSpace), (), (), __VA_ARGS__) \
  FORM((detail::ExecutionSpace Exec), (const Exec& exec, ),      \
       (const auto frame = detail::run_on(exec);), __VA_ARGS__)

// name(PARAMETERS[, out][, options]). The parenthesised macro arguments are lists.
#define XP_DETAIL_CREATE_FORM(EXEC, INSTANCE, ENTER, name, TEMPLATE, PARAMETERS, Options, rank,   \
                              SHAPE, MAKE)                                                        \
  template <class T = void, XP_DETAIL_UNPACK TEMPLATE XP_DETAIL_UNPACK EXEC>                      \
  auto name(XP_DETAIL_UNPACK INSTANCE XP_DETAIL_UNPACK PARAMETERS, const Options& options = {}) { \
    XP_DETAIL_UNPACK ENTER return detail::create<T, rank, Exec>(                                  \
        "xp::" #name, XP_DETAIL_UNPACK SHAPE, options,                                            \
        [&](const detail::Creation& creation) { return XP_DETAIL_UNPACK MAKE; });                 \
  }                                                                                               \
  template <class T = void, XP_DETAIL_UNPACK TEMPLATE XP_DETAIL_UNPACK EXEC, class Y>             \
  Y name(XP_DETAIL_UNPACK INSTANCE XP_DETAIL_UNPACK PARAMETERS, const Out<Y>& y,                  \
         const Options& options = {}) {                                                           \
    XP_DETAIL_UNPACK ENTER return detail::create_into<T, rank>(                                   \
        "xp::" #name, XP_DETAIL_UNPACK SHAPE, y, options,                                         \
        [&](const detail::Creation& creation) { return XP_DETAIL_UNPACK MAKE; });                 \
  }
#define XP_DETAIL_CREATE(...) XP_DETAIL_WITH_INSTANCE(XP_DETAIL_CREATE_FORM, __VA_ARGS__)

// name(BEFORE shape AFTER[, out][, options]), for a braced, empty or run-time shape.
#define XP_DETAIL_SHAPED(name, BEFORE, AFTER, MAKE)                                                \
  XP_DETAIL_CREATE(                                                                                \
      name, (std::size_t Rank, ),                                                                  \
      (XP_DETAIL_UNPACK BEFORE const detail::BracedShape<Rank>& shape XP_DETAIL_UNPACK AFTER),     \
      CreateOptions, static_cast<int>(Rank), (detail::to_shape(shape)), MAKE)                      \
  XP_DETAIL_CREATE(name, (),                                                                       \
                   (XP_DETAIL_UNPACK BEFORE detail::NoAxes shape XP_DETAIL_UNPACK AFTER),          \
                   CreateOptions, 0, (detail::to_shape(shape)), MAKE)                              \
  XP_DETAIL_CREATE(name, (detail::RunTimeShape S, ),                                               \
                   (XP_DETAIL_UNPACK BEFORE const S& shape XP_DETAIL_UNPACK AFTER), CreateOptions, \
                   detail::dynamic_rank, (detail::to_shape(shape)), MAKE)

// name(BEFORE extents...[, out])
#define XP_DETAIL_EXTENTS_FORM(EXEC, INSTANCE, ENTER, name, BEFORE, MAKE)                      \
  template <class T = void, XP_DETAIL_UNPACK EXEC, detail::ExtentOrOut... Extents>             \
  auto name(XP_DETAIL_UNPACK INSTANCE XP_DETAIL_UNPACK BEFORE const Extents&... extents) {     \
    XP_DETAIL_UNPACK ENTER return detail::create_from_extents<T, Exec>(                        \
        "xp::" #name, [&](const detail::Creation& creation) { return XP_DETAIL_UNPACK MAKE; }, \
        extents...);                                                                           \
  }

// name(BEFORE x AFTER[, out | options])
#define XP_DETAIL_LIKE_FORM(EXEC, INSTANCE, ENTER, name, BEFORE, AFTER, MAKE)                      \
  template <class T = void, XP_DETAIL_UNPACK EXEC, detail::Operand X>                              \
  auto name(XP_DETAIL_UNPACK INSTANCE XP_DETAIL_UNPACK BEFORE const X& x XP_DETAIL_UNPACK AFTER) { \
    XP_DETAIL_UNPACK ENTER const auto make = [&](const detail::Creation& creation) {               \
      return XP_DETAIL_UNPACK MAKE;                                                                \
    };                                                                                             \
    return detail::produce<detail::Result<T, detail::static_rank<X>(), X>>(                        \
        detail::like_op<T>("xp::" #name, x, {}, make));                                            \
  }                                                                                                \
  template <class T = void, XP_DETAIL_UNPACK EXEC, detail::Operand X>                              \
  Array name(XP_DETAIL_UNPACK INSTANCE XP_DETAIL_UNPACK BEFORE const X& x XP_DETAIL_UNPACK AFTER,  \
             const CreateOptions& options) {                                                       \
    XP_DETAIL_UNPACK ENTER const auto make = [&](const detail::Creation& creation) {               \
      return XP_DETAIL_UNPACK MAKE;                                                                \
    };                                                                                             \
    return detail::produce<Array>(detail::like_op<T>("xp::" #name, x, options, make));             \
  }                                                                                                \
  template <class T = void, XP_DETAIL_UNPACK EXEC, detail::Operand X, class Y>                     \
  Y name(XP_DETAIL_UNPACK INSTANCE XP_DETAIL_UNPACK BEFORE const X& x XP_DETAIL_UNPACK AFTER,      \
         const Out<Y>& y) {                                                                        \
    XP_DETAIL_UNPACK ENTER const auto make = [&](const detail::Creation& creation) {               \
      return XP_DETAIL_UNPACK MAKE;                                                                \
    };                                                                                             \
    return detail::produce_into<detail::Result<T, detail::static_rank<X>(), X>>(                   \
        y, detail::like_op<T>("xp::" #name, x, {}, make));                                         \
  }

// Every form of a function whose last operand is a shape, and its _like twin.
#define XP_DETAIL_FILLER(name, BEFORE, MAKE)                          \
  XP_DETAIL_SHAPED(name, BEFORE, (), MAKE)                            \
  XP_DETAIL_WITH_INSTANCE(XP_DETAIL_EXTENTS_FORM, name, BEFORE, MAKE) \
  XP_DETAIL_WITH_INSTANCE(XP_DETAIL_LIKE_FORM, name##_like, BEFORE, (), MAKE)
