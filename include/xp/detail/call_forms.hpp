#pragma once

// The one adapter between the typed calls on Views and the library's operations on Arrays. A
// function states its signature once, and gets its forms `name([exec,] operands...[, out][,
// options])` from here. They are spelt out by a macro, because braced options hide their type from
// a parameter pack.

#include <utility>

#include "xp/out.hpp"
#include "xp/scope.hpp"

namespace xp::detail {

/// An operation whose operands have passed their static checks, and which waits for a destination.
/// It returns a `New` if it allocates, and an `out` must have the rank, dtype and space of `Like`.
template <class New, class Like, class Operation>
struct Adapted {
  New run() const { return produce<New>(operation); }
  template <class Y>
  Y run(const Out<Y>& y) const {
    return produce_into<Like>(y, operation);
  }

  Operation operation;
};

/// `operation` takes a Destination, erases the operands, and calls the library.
template <class New, class Like = New, class Operation>
Adapted<New, Like, Operation> adapt(Operation operation) {
  return {std::move(operation)};
}

}  // namespace xp::detail

// In these macros, an argument in parentheses is a list.
#define XP_DETAIL_UNPACK(...) __VA_ARGS__

// Declares the form that takes an instance first, which must reach the operand of type `Main`. The
// last argument is the expression to return.
#define XP_DETAIL_ON_INSTANCE(name, TEMPLATE, PARAMETERS, Main, ...) \
  XP_DETAIL_ON_INSTANCE_AS(, name, TEMPLATE, PARAMETERS, Main, __VA_ARGS__)

// Declares all four forms. OPTIONS is empty or starts with a comma, and the last argument is an
// expression that gives an Adapted.
#define XP_DETAIL_FORMS(name, ...) XP_DETAIL_FORMS_AS(, name, __VA_ARGS__)

// These are the same two for a function object, whose QUALIFIER is const.
#define XP_DETAIL_ON_INSTANCE_AS(QUALIFIER, name, TEMPLATE, PARAMETERS, Main, ...) \
  template <XP_DETAIL_UNPACK TEMPLATE, ::xp::detail::ExecutionSpace Exec>          \
  auto name(const Exec& exec, XP_DETAIL_UNPACK PARAMETERS) QUALIFIER {             \
    const auto frame = ::xp::detail::run_on<Main>(exec);                           \
    return __VA_ARGS__;                                                            \
  }
#define XP_DETAIL_FORMS_AS(QUALIFIER, name, TEMPLATE, PARAMETERS, OPTIONS, Main, ...)          \
  template <XP_DETAIL_UNPACK TEMPLATE>                                                         \
  auto name(XP_DETAIL_UNPACK PARAMETERS XP_DETAIL_UNPACK OPTIONS) QUALIFIER {                  \
    return __VA_ARGS__.run();                                                                  \
  }                                                                                            \
  template <XP_DETAIL_UNPACK TEMPLATE, class Target>                                           \
  Target name(XP_DETAIL_UNPACK PARAMETERS, const Out<Target>& target XP_DETAIL_UNPACK OPTIONS) \
      QUALIFIER {                                                                              \
    return __VA_ARGS__.run(target);                                                            \
  }                                                                                            \
  XP_DETAIL_ON_INSTANCE_AS(QUALIFIER, name, TEMPLATE,                                          \
                           (XP_DETAIL_UNPACK PARAMETERS XP_DETAIL_UNPACK OPTIONS), Main,       \
                           __VA_ARGS__.run())                                                  \
  XP_DETAIL_ON_INSTANCE_AS(                                                                    \
      QUALIFIER, name, (XP_DETAIL_UNPACK TEMPLATE, class Target),                              \
      (XP_DETAIL_UNPACK PARAMETERS, const Out<Target>& target XP_DETAIL_UNPACK OPTIONS), Main, \
      __VA_ARGS__.run(target))
