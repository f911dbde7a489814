#pragma once

// Conversions between dtypes and memory spaces, and from C++ numbers and containers: asarray,
// as_tensor, tensor and astype. A complex source converts only to a complex dtype or to bool;
// anything else is a TypeError. With `xp::out` and no T, they convert to the dtype of `out`.

#include <optional>
#include <type_traits>
#include <utility>

#include "xp/detail/call_forms.hpp"
#include "xp/detail/literal.hpp"

namespace xp {
namespace detail {

template <class T>
concept Source = Operand<T> || Literal<T>;

template <class S>
struct SourceValue {
  using type = typename LiteralTraits<S>::Value;
};
template <AnyView S>
struct SourceValue<S> {
  using type = typename S::non_const_value_type;
};

/// The element type that was asked for, or else the source's.
template <class T, class S>
using ValueOr = std::conditional_t<std::is_void_v<T>, typename SourceValue<S>::type, T>;

template <class T, class S>
auto convert_op(const S& source, Conversion conversion) {
  if constexpr (!std::is_void_v<T> && !std::is_same_v<S, Array>) {
    static_assert(casts_to(dtype_of<typename SourceValue<S>::type>, dtype_of<T>),
                  "xp: a complex source can only be cast to a complex dtype or to bool");
  }
  conversion.literal = !Operand<S>;
  conversion.untyped = conversion.untyped && is_untyped<S>;
  return [&source, conversion](Destination to) {
    if constexpr (Operand<S>) {
      // The result may be the source itself, so it shares ownership.
      return convert(to.out != nullptr || to.factory != nullptr ? borrow(source) : Array(source),
                     conversion, to);
    } else {
      return convert(borrow_literal(conversion.name, source), conversion, to);
    }
  };
}

/// `source` as a View of T in the memory of `Exec`, or as an Array if it is one.
template <class T, class Exec, bool AlwaysCopies, class S>
auto convert_typed(const char* name, const S& source, std::optional<bool> copy,
                   bool exec_was_given) {
  const auto operation = convert_op<T>(source, {.name = name,
                                                .dtype = named_dtype<T>(),
                                                .copy = copy,
                                                .to_instance = exec_was_given,
                                                .detaches = AlwaysCopies});
  if constexpr (std::is_same_v<S, Array>) {
    return produce<Array>(operation);
  } else if constexpr (!AnyView<S>) {
    return produce<FreshView<ValueOr<T, S>, LiteralTraits<S>::rank, Exec>>(operation);
  } else if constexpr (std::is_same_v<ValueOr<T, S>, typename S::non_const_value_type> &&
                       std::is_same_v<typename S::memory_space, typename Exec::memory_space>) {
    using Same = typename ViewType<typename S::value_type, static_rank<S>(),
                                   typename S::array_layout, typename S::device_type>::type;
    if constexpr (AlwaysCopies) {
      return produce<ResultLike<S>>(operation);
    } else {
      if (copy == true) return Same(produce<ResultLike<S>>(operation));
      require_initialized(name);
      return Same(source);
    }
  } else {
    return produce<NewView<S, ValueOr<T, S>, static_rank<S>(), typename Exec::device_type>>(
        operation);
  }
}

/// Without T, the values take the dtype of `y`.
template <class T, class S, class Y>
Y convert_into(const char* name, const S& source, const Out<Y>& y, bool detaches = false) {
  static_assert(holds_type<Y, T>(), "xp: `out` must have the dtype of the result");
  static_assert(same_rank<S, Y>(), "xp: `out` must have the rank of the result");
  return produce_into<Array>(
      y, convert_op<T>(source, {.name = name, .dtype = named_dtype<T>(), .detaches = detaches}));
}

/// What sets asarray, as_tensor and tensor apart.
struct ConversionRules {
  bool always_copies;
  /// Without T the result is an Array, not a View of the source's element type.
  bool untyped_is_array;
};

inline std::optional<bool> copy_rule(const char* name, ConversionRules rules,
                                     std::optional<bool> copy) {
  if (!rules.always_copies) return copy;
  if (copy == false) throw_always_copies(name);
  return true;
}

template <class S>
Array convert_untyped(const char* name, ConversionRules rules, const S& source,
                      std::optional<DType> dtype, std::optional<bool> copy, bool exec_was_given) {
  return produce<Array>(convert_op<void>(source, {.name = name,
                                                  .dtype = dtype,
                                                  .copy = copy,
                                                  .to_instance = exec_was_given || AnyView<S>,
                                                  .untyped = true,
                                                  .detaches = rules.always_copies}));
}

template <class S, class Options>
Array convert_or_make_leaf(const char* name, ConversionRules rules, const S& source,
                           const Options& options, bool exec_was_given) {
  const auto convert_with = [&](bool requires_grad, std::optional<DType> dtype,
                                const std::optional<bool>& copy) {
    Tape* const tape = tape_for_leaf(name, requires_grad, options.tape, {});
    const Array y =
        convert_untyped(name, rules, source, dtype, copy_rule(name, rules, copy), exec_was_given);
    return tape != nullptr ? make_leaf(name, *tape, y) : y;
  };
  if constexpr (std::is_same_v<Options, ConvertOptions>) {
    return convert_with(options.requires_grad, options.dtype.value, options.copy);
  } else {
    return convert_with(options.requires_grad.value, std::nullopt, std::nullopt);
  }
}

template <class T, class Exec, ConversionRules Rules, class S>
auto convert_as(const char* name, const S& source, std::optional<bool> copy, bool exec_was_given) {
  if constexpr (std::is_void_v<T> && Rules.untyped_is_array) {
    return convert_untyped(name, Rules, source, std::nullopt, copy, exec_was_given);
  } else {
    return convert_typed<T, Exec, Rules.always_copies>(name, source, copy, exec_was_given);
  }
}

}  // namespace detail

#define XP_DETAIL_CONVERSION_FORMS(name, rules, Kind, SourceType)                              \
  template <class T = void, Kind S>                                                            \
  auto name(const SourceType& source, const CopyOptions& options = {}) {                       \
    return detail::convert_as<T, detail::DefaultSpace, rules>(                                 \
        "xp::" #name, source, detail::copy_rule("xp::" #name, rules, options.copy), false);    \
  }                                                                                            \
  /* nvcc thinks that {.copy = true} could be ConvertOptions too; an rvalue breaks the tie. */ \
  template <class T = void, Kind S>                                                            \
  auto name(const SourceType& source, CopyOptions&& options) {                                 \
    return xp::name<T>(source, std::as_const(options));                                        \
  }                                                                                            \
  template <Kind S>                                                                            \
  Array name(const SourceType& source, const ConvertOptions& options) {                        \
    return detail::convert_or_make_leaf("xp::" #name, rules, source, options, false);          \
  }                                                                                            \
  template <Kind S>                                                                            \
  Array name(const SourceType& source, const LeafOptions&& options) {                          \
    return detail::convert_or_make_leaf("xp::" #name, rules, source, options, false);          \
  }                                                                                            \
  template <class T = void, Kind S, class Y>                                                   \
  Y name(const SourceType& source, const Out<Y>& y) {                                          \
    return detail::convert_into<T>("xp::" #name, source, y, (rules).always_copies);            \
  }                                                                                            \
  template <class T = void, detail::ExecutionSpace Exec, Kind S>                               \
  auto name(const Exec& exec, const SourceType& source, const CopyOptions& options = {}) {     \
    const auto frame = detail::run_on(exec);                                                   \
    return detail::convert_as<T, Exec, rules>(                                                 \
        "xp::" #name, source, detail::copy_rule("xp::" #name, rules, options.copy), true);     \
  }                                                                                            \
  template <class T = void, detail::ExecutionSpace Exec, Kind S>                               \
  auto name(const Exec& exec, const SourceType& source, CopyOptions&& options) {               \
    return xp::name<T>(exec, source, std::as_const(options));                                  \
  }                                                                                            \
  template <detail::ExecutionSpace Exec, Kind S>                                               \
  Array name(const Exec& exec, const SourceType& source, const ConvertOptions& options) {      \
    const auto frame = detail::run_on(exec);                                                   \
    return detail::convert_or_make_leaf("xp::" #name, rules, source, options, true);           \
  }                                                                                            \
  template <detail::ExecutionSpace Exec, Kind S>                                               \
  Array name(const Exec& exec, const SourceType& source, const LeafOptions&& options) {        \
    const auto frame = detail::run_on(exec);                                                   \
    return detail::convert_or_make_leaf("xp::" #name, rules, source, options, true);           \
  }                                                                                            \
  template <class T = void, detail::ExecutionSpace Exec, Kind S, class Y>                      \
  Y name(const Exec& exec, const SourceType& source, const Out<Y>& y) {                        \
    const auto frame = detail::run_on(exec);                                                   \
    return detail::convert_into<T>("xp::" #name, source, y, (rules).always_copies);            \
  }

// A braced list has no type for a template to deduce, so each depth needs its own overloads.
// Clang deduces none through an alias.
#define XP_DETAIL_LIST(T) std::initializer_list<T>
#define XP_DETAIL_CONVERSION(name, rules)                                                     \
  XP_DETAIL_CONVERSION_FORMS(name, rules, detail::Source, S)                                  \
  XP_DETAIL_CONVERSION_FORMS(name, rules, detail::Element, XP_DETAIL_LIST(S))                 \
  XP_DETAIL_CONVERSION_FORMS(name, rules, detail::Element, XP_DETAIL_LIST(XP_DETAIL_LIST(S))) \
  XP_DETAIL_CONVERSION_FORMS(name, rules, detail::Element,                                    \
                             XP_DETAIL_LIST(XP_DETAIL_LIST(XP_DETAIL_LIST(S))))               \
  XP_DETAIL_CONVERSION_FORMS(name, rules, detail::Element,                                    \
                             XP_DETAIL_LIST(XP_DETAIL_LIST(XP_DETAIL_LIST(XP_DETAIL_LIST(S)))))

/// `asarray[<T>]([exec,] source[, out | options])` takes a View, an Array, a scalar, a container or
/// a nested list, and returns a View of T, or of the source's element type, in the instance's
/// memory space. Scalars, containers and lists are always copied, a View only if its dtype or space
/// differs. An Array, or `.dtype`, gives an Array; an Array changes space only if `exec` is given.
/// Throws a ValueError if `.copy = false` but a copy is needed, a ShapeError for a ragged source,
/// and an OverflowError if a value of a scalar, container or list does not fit the dtype.
XP_DETAIL_CONVERSION(asarray,
                     (detail::ConversionRules{.always_copies = false, .untyped_is_array = false}))

/// `as_tensor[<T>]([exec,] source[, out | options])` converts and throws as asarray does, but
/// without T it returns an Array, and a scalar or braced list then takes the default precision.
XP_DETAIL_CONVERSION(as_tensor,
                     (detail::ConversionRules{.always_copies = false, .untyped_is_array = true}))

/// `tensor[<T>]([exec,] source[, out | options])` converts and throws as as_tensor does, but it
/// always copies, and the copy is on no tape unless `.requires_grad` makes it a leaf.
/// `.copy = false` is a ValueError.
XP_DETAIL_CONVERSION(tensor,
                     (detail::ConversionRules{.always_copies = true, .untyped_is_array = true}))

#undef XP_DETAIL_CONVERSION
#undef XP_DETAIL_CONVERSION_FORMS
#undef XP_DETAIL_LIST

/// Returns a copy of `x` in the dtype of T, in the same memory space: a View for a View, and an
/// Array for an Array. Floats are truncated to integers and saturate, NaN giving 0; integers wrap.
/// With `.copy = false`, it may return `x` itself if that already has the dtype.
template <detail::Element T, detail::Operand X>
auto astype(const X& x, const AstypeOptions& options = {}) {
  using Result = detail::Result<T, detail::static_rank<X>(), X>;
  if constexpr (detail::AnyView<X>) {
    if constexpr (std::is_same_v<T, typename X::value_type> &&
                  std::is_same_v<typename Result::array_layout, typename X::array_layout>) {
      detail::require_initialized("xp::astype");
      if (!options.copy) return Result(x);
    }
  }
  const auto copy = options.copy ? std::optional(true) : std::nullopt;
  return detail::produce<Result>(detail::convert_op<T>(x, {"xp::astype", dtype_of<T>, copy}));
}

template <class T = void, detail::Operand X, class Y>
Y astype(const X& x, const Out<Y>& y) {
  return detail::convert_into<T>("xp::astype", x, y);
}

/// Casts `x` as astype<T> does, to a `dtype` chosen at run time, and returns an Array.
template <detail::Operand X>
Array astype(const X& x, DType dtype, const AstypeOptions& options = {}) {
  const auto copy = options.copy ? std::optional(true) : std::nullopt;
  return detail::produce<Array>(detail::convert_op<void>(x, {"xp::astype", dtype, copy}));
}

XP_DETAIL_ON_INSTANCE(astype, (detail::Element T, detail::Operand X),
                      (const X& x, const AstypeOptions& options = {}), X, xp::astype<T>(x, options))
XP_DETAIL_ON_INSTANCE(astype, (class T = void, detail::Operand X, class Y),
                      (const X& x, const Out<Y>& y), X, xp::astype<T>(x, y))
XP_DETAIL_ON_INSTANCE(astype, (detail::Operand X),
                      (const X& x, DType dtype, const AstypeOptions& options = {}), X,
                      xp::astype(x, dtype, options))

}  // namespace xp
