#pragma once

namespace xp::detail {

template <class Signature>
class FunctionRef;

/// A callable that is neither copied nor allocated, for the length of one call.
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
