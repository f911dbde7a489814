#include "ops/elementwise_gradients.hpp"

#include <array>
#include <numbers>
#include <utility>

namespace xp::detail {
namespace {

// The operands and the result.
struct Values {
  Array a;
  Array b;
  Array c;
  Array y;
};

enum Reads : std::uint8_t { none = 0, A = 1, B = 2, C = 4, Y = 8 };

// One operand's gradient, from the result's. Only the values that it reads are saved.
struct Partial {
  int reads = none;
  Array (*of)(Array& g, const Values& v) = nullptr;
};
using Partials = std::array<Partial, 3>;

Array times(Array& g, const Array& factor) {
  return reusing(Function::multiply, std::move(g), factor);
}
Array over(Array& g, const Array& divisor) {
  return reusing(Function::divide, std::move(g), divisor);
}

Array zero_like(const Array& g) {
  return filled_with(Call(backward_name, {{"a gradient", &g}}), {}, g.dtype(), 0);
}

// Ties share equally, and a NaN takes what it spread to the result.
Array if_larger(const Array& g, const Array& own, const Array& other) {
  return where(own == other, g / 2, where(logical_or(own > other, isnan(own)), g, 0));
}
Array if_smaller(const Array& g, const Array& own, const Array& other) {
  return if_larger(g, -own, -other);
}
Array below_clip(const Array& g, const Values& v) { return if_smaller(g, maximum(v.a, v.b), v.c); }

Array sign_of_bit(const Array& x) { return copysign(1, x); }
Array ratio_or_zero(const Array& x, const ArrayOrScalar& divisor) {
  return elementwise(Function::divide_or_zero, x, &divisor);
}
// It divides twice, because the square of the length may overflow. At the origin it gives 0.
Array over_squared_length(const Array& x, const Values& v) {
  const Array length = hypot(v.a, v.b);
  return ratio_or_zero(ratio_or_zero(x, length), length);
}

#define XP_PARTIAL(reads, formula)                                                    \
  Partial {                                                                           \
    reads, []([[maybe_unused]] Array& g, [[maybe_unused]] const Values& v) -> Array { \
      return formula;                                                                 \
    }                                                                                 \
  }
#define XP_FUSED(name, reads, value) \
  case Function::name:               \
    return { XP_PARTIAL(reads, reusing(Function::name##_backward, std::move(g), value)) }

Partials partials_of(Function function) {
  constexpr Partial same = XP_PARTIAL(none, std::move(g));
  constexpr Partial opposite = XP_PARTIAL(none, -g);
  constexpr Partial flat = XP_PARTIAL(none, zero_like(g));
  // clang-format off
  switch (function) {
    case Function::add: return {same, same};
    case Function::subtract: return {same, opposite};
    case Function::negative: return {opposite};
    case Function::positive: case Function::real: case Function::conj: return {same};
    case Function::multiply: return {XP_PARTIAL(B, times(g, v.b)), XP_PARTIAL(A, times(g, v.a))};
    case Function::divide:
      return {XP_PARTIAL(B, over(g, v.b)),
              XP_PARTIAL(B | Y, sum_to(times(g, v.y), v.b.shape()) / -v.b)};
    case Function::reciprocal: return {XP_PARTIAL(Y, times(g, -square(v.y)))};
    case Function::square: return {XP_PARTIAL(A, times(g, 2 * v.a))};
    case Function::sqrt: return {XP_PARTIAL(Y, over(g, 2 * v.y))};
    case Function::abs: return {XP_PARTIAL(A, times(g, sign(v.a)))};
    case Function::pow:
      return {XP_PARTIAL(A | B, times(g, v.b * pow(v.a, where(v.b == 0, 0, v.b - 1)))),
              XP_PARTIAL(A | Y, times(g, where(v.a == 0, 0, v.y * log(v.a))))};
    case Function::hypot:
      return {XP_PARTIAL(A | Y, times(g, ratio_or_zero(v.a, v.y))),
              XP_PARTIAL(B | Y, times(g, ratio_or_zero(v.b, v.y)))};
    case Function::remainder: return {same, XP_PARTIAL(A | B, times(g, -floor_divide(v.a, v.b)))};
    case Function::copysign: return {XP_PARTIAL(A | B, times(g, sign(v.a) * sign_of_bit(v.b))), flat};
    case Function::ceil: case Function::floor: case Function::round: case Function::trunc:
    case Function::sign: case Function::imag: case Function::floor_divide: return {flat, flat};

    case Function::exp: return {XP_PARTIAL(Y, times(g, v.y))};
    case Function::expm1: return {XP_PARTIAL(A, times(g, exp(v.a)))};
    case Function::log: return {XP_PARTIAL(A, over(g, v.a))};
    case Function::log1p: return {XP_PARTIAL(A, over(g, 1 + v.a))};
    case Function::log2: return {XP_PARTIAL(A, over(g, v.a * std::numbers::ln2))};
    case Function::log10: return {XP_PARTIAL(A, over(g, v.a * std::numbers::ln10))};
    case Function::logaddexp:
      return {XP_PARTIAL(A | B, times(g, sigmoid(where(v.a == v.b, 0, v.a - v.b), {}))),
              XP_PARTIAL(A | B, times(g, sigmoid(where(v.a == v.b, 0, v.b - v.a), {})))};

    case Function::sin: return {XP_PARTIAL(A, times(g, cos(v.a)))};
    case Function::cos: return {XP_PARTIAL(A, times(g, -sin(v.a)))};
    case Function::tan: return {XP_PARTIAL(Y, times(g, 1 + square(v.y)))};
    case Function::asin: return {XP_PARTIAL(A, over(g, sqrt((1 - v.a) * (1 + v.a))))};
    case Function::acos: return {XP_PARTIAL(A, over(g, -sqrt((1 - v.a) * (1 + v.a))))};
    case Function::atan: return {XP_PARTIAL(A, over(g, 1 + square(v.a)))};
    case Function::atan2:
      return {XP_PARTIAL(A | B, times(g, over_squared_length(v.b, v))),
              XP_PARTIAL(A | B, times(g, over_squared_length(-v.a, v)))};
    case Function::sinh: return {XP_PARTIAL(A, times(g, cosh(v.a)))};
    case Function::cosh: return {XP_PARTIAL(A, times(g, sinh(v.a)))};
    case Function::asinh: return {XP_PARTIAL(A, over(g, hypot(v.a, 1)))};
    case Function::acosh: return {XP_PARTIAL(A, over(g, sqrt(v.a - 1) * sqrt(v.a + 1)))};
    case Function::atanh: return {XP_PARTIAL(A, over(g, (1 - v.a) * (1 + v.a)))};

    case Function::maximum:
      return {XP_PARTIAL(A | B, if_larger(g, v.a, v.b)), XP_PARTIAL(A | B, if_larger(g, v.b, v.a))};
    case Function::minimum:
      return {XP_PARTIAL(A | B, if_smaller(g, v.a, v.b)), XP_PARTIAL(A | B, if_smaller(g, v.b, v.a))};
    case Function::clip:
      return {XP_PARTIAL(A | B | C, if_larger(below_clip(g, v), v.a, v.b)),
              XP_PARTIAL(A | B | C, if_larger(below_clip(g, v), v.b, v.a)),
              XP_PARTIAL(A | B | C, if_smaller(g, v.c, maximum(v.a, v.b)))};
    case Function::where: return {flat, XP_PARTIAL(A, where(v.a, g, 0)), XP_PARTIAL(A, where(v.a, 0, g))};

    XP_FUSED(relu, Y, v.y);
    XP_FUSED(tanh, Y, v.y);
    // From the input, because 1 - y has lost the upper tail.
    XP_FUSED(sigmoid, A, v.a);
    XP_FUSED(silu, A, v.a);
    XP_FUSED(gelu, A, v.a);
    XP_FUSED(gelu_tanh, A, v.a);
    default: return {};
  }
  // clang-format on
}

#undef XP_FUSED
#undef XP_PARTIAL

}  // namespace

Array reusing(Function function, Array gradient, const Array& other) {
  if (!is_expendable(gradient) || other.dtype() != gradient.dtype()) {
    const ArrayOrScalar second = other;
    return elementwise(function, std::move(gradient), &second);
  }
  const Call call(backward_name, {{"a gradient", &gradient}, {"a saved value", &other}});
  kernels::map(call, function, gradient, gradient, stretch_to(other, gradient.shape()));
  return gradient;
}

Array record_elementwise(Step& step, const Call& call, Function function,
                         const ArrayOrScalar* const (&operands)[3], const Array& y) {
  const Partials partials = partials_of(function);
  if (partials[0].of == nullptr || !is_float(y.dtype())) return step.result(y, nullptr);
  int reads = none;
  int last = 0;
  for (int k = 0; k < arity(function); ++k) {
    if (!step.needs(k)) continue;
    reads |= partials[k].reads;
    last = k;
  }
  Values values;
  Array* const slots[] = {&values.a, &values.b, &values.c};
  for (int k = 0; k < arity(function); ++k) {
    if ((reads & (A << k)) == 0) continue;
    const Array* given = operands[k]->array();
    // A complex operand fails the backward pass before any value is read.
    if (given != nullptr && is_complex(given->dtype()) && function != Function::where) continue;
    *slots[k] =
        step.save(as_array(call, "an operand", *operands[k], input_dtype(function, k, y.dtype())));
  }
  if ((reads & Y) != 0) values.y = step.save(y);
  return step.result(y, [partials, last, saved = std::move(values)](Pass& pass) {
    for (int k = 0; k <= last; ++k) {
      if (!pass.needs(k)) continue;
      Array gradient = k == last ? pass.take_gradient() : pass.gradient();
      pass.add(k, partials[k].of(gradient, saved));
    }
  });
}

}  // namespace xp::detail
