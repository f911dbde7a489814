#pragma once

#include <cstdint>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "xp/array.hpp"

namespace xp {

struct CustomGradientOptions {
  /// Promises that `adjoint` computes with xp's functions on its arguments alone, and not through
  /// Views, so that a tape can record it. Otherwise a second derivative is a StateError.
  bool differentiable = false;
};

namespace detail {

struct CustomFunction {
  enum class Saves : std::uint8_t { nothing, inputs, inputs_and_result };

  std::function<Array(const std::vector<Array>& inputs)> forward;
  /// It takes the result's gradient, followed by what is saved.
  std::function<std::vector<Array>(const std::vector<Array>& arguments)> adjoint;
  Saves saves = Saves::nothing;
  bool adjoint_is_differentiable = false;
};

Array apply_custom(const CustomFunction& function, const std::vector<Array>& inputs);

template <class Function, std::size_t Count, class... Arguments>
constexpr bool takes_arrays() {
  if constexpr (sizeof...(Arguments) == Count) {
    return std::is_invocable_v<Function&, Arguments...>;
  } else {
    return takes_arrays<Function, Count, const Array&, Arguments...>();
  }
}

template <class Function, std::size_t... I>
auto call_with(Function& function, const std::vector<Array>& arrays,
               std::index_sequence<I...> /*positions*/) {
  return function(arrays[I]...);
}

template <class Gradients>
std::vector<Array> gradient_list(const Gradients& gradients) {
  if constexpr (std::is_convertible_v<Gradients, Array>) {
    return {Array(gradients)};
  } else if constexpr (std::is_same_v<Gradients, std::vector<Array>>) {
    return gradients;
  } else {
    return std::apply([](const auto&... each) { return std::vector<Array>{Array(each)...}; },
                      gradients);
  }
}

template <class Forward, class Adjoint>
struct CustomGradient {
  template <class... Inputs>
  Array operator()(const Inputs&... inputs) const {
    using Saved = CustomFunction::Saves;
    constexpr std::size_t count = sizeof...(Inputs);
    constexpr std::size_t taken = takes_arrays<Adjoint, 1>()           ? 1
                                  : takes_arrays<Adjoint, count + 1>() ? count + 1
                                                                       : count + 2;
    static_assert(takes_arrays<Forward, count>(),
                  "xp::custom_gradient: `forward` must take one xp::Array for each input");
    static_assert(takes_arrays<Adjoint, taken>(),
                  "xp::custom_gradient: `adjoint` must take (gradient), (gradient, inputs...) or "
                  "(gradient, inputs..., result), each an xp::Array");
    return apply_custom(
        {[this](const std::vector<Array>& arrays) -> Array {
           return call_with(forward, arrays, std::make_index_sequence<count>());
         },
         [own = adjoint](const std::vector<Array>& arrays) mutable {
           return gradient_list(call_with(own, arrays, std::make_index_sequence<taken>()));
         },
         taken == 1 ? Saved::nothing
                    : (taken == count + 1 ? Saved::inputs : Saved::inputs_and_result),
         options.differentiable},
        {Array(inputs)...});
  }

  mutable Forward forward;
  Adjoint adjoint;
  CustomGradientOptions options;
};

}  // namespace detail

/// Makes a function of arrays that a tape can record. `forward(inputs...)` returns a View or an
/// Array. `adjoint(gradient[, inputs...[, result]])` returns the gradient of the only input, or a
/// tuple with one for each. Only what `adjoint` takes is saved.
template <class Forward, class Adjoint>
auto custom_gradient(Forward forward, Adjoint adjoint, const CustomGradientOptions& options = {}) {
  return detail::CustomGradient<Forward, Adjoint>{std::move(forward), std::move(adjoint), options};
}

}  // namespace xp
