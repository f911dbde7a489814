#pragma once

// This header lets a function take a callback without being a template and without allocating.

namespace xp::detail {

template <class Signature>
class FunctionRef;

/// Refers to a callable without copying it. The callable must outlive the reference, so a
/// FunctionRef is meant to be a parameter, for the length of one call.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable), invoke_([](const void* target, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(target))(arguments...);
        }) {}

  Result operator()(Arguments... arguments) const { return invoke_(callable_, arguments...); }

 private:
  const void* callable_;
  Result (*invoke_)(const void*, Arguments...);
};

}  // namespace xp::detail
