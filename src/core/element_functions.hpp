#pragma once

// This header defines each element-wise function on one element, with a result for every input. A
// file that includes Kokkos first gets Kokkos's mathematics, which also runs on a device. The two
// flavours have different inline namespaces, so that their definitions do not clash.

#include "core/function.hpp"
#include "core/indexing.hpp"

#ifdef KOKKOS_INLINE_FUNCTION
#define XP_MATH_FLAVOUR with_kokkos
#define XP_MATH Kokkos
#else
#include <cmath>
#include <complex>
#define XP_MATH_FLAVOUR with_std
#define XP_MATH std
#endif

// Kokkos's complex functions are plain formulas, which overflow early and ignore the branch cuts.
#if defined(KOKKOS_INLINE_FUNCTION) && defined(KOKKOS_ENABLE_CUDA)
#include <cuda/std/complex>
#define XP_COMPLEX_MATH cuda::std
#else
#define XP_COMPLEX_MATH XP_MATH
#endif

namespace xp::detail::element {
inline namespace XP_MATH_FLAVOUR {

namespace math = ::XP_MATH;
namespace complex_math = ::XP_COMPLEX_MATH;

template <class T>
concept Real = std::is_floating_point_v<T>;
template <class T>
concept Whole = std::is_integral_v<T>;
template <class T>
concept Bool = std::is_same_v<T, bool>;
template <class T>
using Z = complex_math::complex<T>;

/// Integer arithmetic wraps in this type, which is unsigned and too wide to be promoted to int.
template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <Whole T>
XP_INLINE Bits<T> bits(T a) {
  return static_cast<Bits<T>>(a);
}

template <class T>
XP_INLINE bool below_zero([[maybe_unused]] T a) {
  if constexpr (std::is_unsigned_v<T>) {
    return false;
  } else {
    return a < 0;
  }
}

// clang-format off
#define XP_UNARY(name, Kind) template <Kind T> XP_INLINE auto name([[maybe_unused]] T a)
#define XP_BINARY(name, Kind) template <Kind T> XP_INLINE auto name(T a, T b)
#define XP_COMPLEX(name) template <class T> XP_INLINE auto name(Z<T> z)
#define XP_REAL(name) XP_UNARY(name, Real) { return math::name(a); }
#define XP_FROM_LIBRARY(name) XP_REAL(name) XP_COMPLEX(name) { return Z<T>(complex_math::name(z)); }

XP_FROM_LIBRARY(acos) XP_FROM_LIBRARY(acosh) XP_FROM_LIBRARY(asin) XP_FROM_LIBRARY(asinh)
XP_FROM_LIBRARY(atan) XP_FROM_LIBRARY(atanh) XP_FROM_LIBRARY(cos) XP_FROM_LIBRARY(cosh)
XP_FROM_LIBRARY(exp) XP_REAL(expm1) XP_FROM_LIBRARY(log) XP_REAL(log10)
XP_REAL(log1p) XP_REAL(log2) XP_FROM_LIBRARY(sin) XP_FROM_LIBRARY(sinh)
XP_FROM_LIBRARY(sqrt) XP_REAL(tan) XP_REAL(tanh)
// At an infinity, the standard gives the zero the sign of the other part, and C that of its sine.
XP_COMPLEX(tanh) {
  if (!math::isinf(z.real())) return Z<T>(complex_math::tanh(z));
  return Z<T>(math::copysign(T(1), z.real()), math::copysign(T(0), z.imag()));
}
XP_COMPLEX(tan) {
  if (!math::isinf(z.imag())) return Z<T>(complex_math::tan(z));
  return Z<T>(math::copysign(T(0), z.real()), math::copysign(T(1), z.imag()));
}
XP_REAL(ceil) XP_REAL(floor) XP_REAL(trunc)
XP_UNARY(ceil, Whole) { return a; }
XP_UNARY(floor, Whole) { return a; }
XP_UNARY(trunc, Whole) { return a; }
XP_UNARY(round, Whole) { return a; }
XP_BINARY(atan2, Real) { return math::atan2(a, b); }
XP_BINARY(copysign, Real) { return math::copysign(a, b); }
XP_BINARY(hypot, Real) {
#ifdef __CUDA_ARCH__
  // CUDA's may round the largest number up to infinity, even beside a negligible one.
  constexpr T negligible = sizeof(T) == 4 ? T(0x1p-12) : T(0x1p-27);
  if (math::abs(b) < math::abs(a) * negligible) return math::abs(a);
  if (math::abs(a) < math::abs(b) * negligible) return math::abs(b);
#endif
  return math::hypot(a, b);
}
XP_BINARY(nextafter, Real) { return math::nextafter(a, b); }
XP_UNARY(signbit, Real) { return math::signbit(a); }

XP_BINARY(add, class) { return T(a + b); }
XP_BINARY(add, Whole) { return static_cast<T>(bits(a) + bits(b)); }
XP_BINARY(subtract, class) { return T(a - b); }
XP_BINARY(subtract, Whole) { return static_cast<T>(bits(a) - bits(b)); }
XP_BINARY(multiply, Real) { return a * b; }
XP_BINARY(multiply, Whole) { return static_cast<T>(bits(a) * bits(b)); }
template <class T> XP_INLINE Z<T> multiply(Z<T> a, Z<T> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}
XP_BINARY(divide, class) { return T(a / b); }
XP_UNARY(reciprocal, class) { return T(T(1) / a); }
XP_UNARY(square, class) { return element::multiply(a, a); }
XP_UNARY(positive, class) { return a; }
XP_UNARY(negative, class) { return T(-a); }
XP_UNARY(negative, Whole) { return static_cast<T>(0 - bits(a)); }
XP_UNARY(abs, Real) { return math::abs(a); }
XP_UNARY(abs, Whole) { return below_zero(a) ? element::negative(a) : a; }
XP_COMPLEX(abs) { return element::hypot(z.real(), z.imag()); }
XP_UNARY(real, class) { return a; }
XP_COMPLEX(real) { return z.real(); }
XP_UNARY(imag, class) { return T(0); }
XP_COMPLEX(imag) { return z.imag(); }
XP_UNARY(conj, class) { return a; }
XP_COMPLEX(conj) { return Z<T>(z.real(), -z.imag()); }

XP_UNARY(isnan, Whole) { return false; }
XP_UNARY(isnan, Real) { return math::isnan(a); }
XP_COMPLEX(isnan) { return math::isnan(z.real()) || math::isnan(z.imag()); }
XP_UNARY(isinf, Whole) { return false; }
XP_UNARY(isinf, Real) { return math::isinf(a); }
XP_COMPLEX(isinf) { return math::isinf(z.real()) || math::isinf(z.imag()); }
XP_UNARY(isfinite, Whole) { return true; }
XP_UNARY(isfinite, Real) { return math::isfinite(a); }
XP_COMPLEX(isfinite) { return math::isfinite(z.real()) && math::isfinite(z.imag()); }

XP_BINARY(equal, class) { return a == b; }
XP_BINARY(not_equal, class) { return a != b; }
XP_BINARY(less, class) { return a < b; }
XP_BINARY(less_equal, class) { return a <= b; }
XP_BINARY(greater, class) { return a > b; }
XP_BINARY(greater_equal, class) { return a >= b; }
XP_BINARY(maximum, class) { return combine<Combine::maximum>(a, b); }
XP_BINARY(minimum, class) { return combine<Combine::minimum>(a, b); }

XP_BINARY(bitwise_and, Whole) { return static_cast<T>(a & b); }
XP_BINARY(bitwise_or, Whole) { return static_cast<T>(a | b); }
XP_BINARY(bitwise_xor, Whole) { return static_cast<T>(a ^ b); }
XP_UNARY(bitwise_invert, Whole) { return static_cast<T>(bits(a) ^ (Bool<T> ? 1 : ~Bits<T>{0})); }
XP_BINARY(logical_and, Bool) { return bitwise_and(a, b); }
XP_BINARY(logical_or, Bool) { return bitwise_or(a, b); }
XP_BINARY(logical_xor, Bool) { return a != b; }
XP_UNARY(logical_not, Bool) { return !a; }
XP_BINARY(divide_or_zero, Real) { return b == 0 ? T(0) : a / b; }
XP_BINARY(exp_of_difference, Real) { return math::exp(a - b); }
XP_UNARY(relu, Real) { return a < 0 ? T(0) : a; }
// clang-format on

// A count that is negative, or not below the width, shifts every bit out.
XP_BINARY(bitwise_left_shift, Whole) {
  return bits(b) < 8 * sizeof(T) ? static_cast<T>(bits(a) << bits(b)) : T{0};
}
XP_BINARY(bitwise_right_shift, Whole) {
  return static_cast<T>(bits(b) < 8 * sizeof(T) ? a >> bits(b) : T{0} - below_zero(a));
}

// Adding `whole_from` rounds the fraction away, and sends ties to the even neighbour.
XP_UNARY(round, Real) {
  constexpr T whole_from = sizeof(T) == 4 ? T(0x1p23) : T(0x1p52);
  const T size = math::abs(a);
  return size < whole_from ? math::copysign(size + whole_from - whole_from, a) : a;
}
XP_COMPLEX(round) { return Z<T>(element::round(z.real()), element::round(z.imag())); }

XP_UNARY(sign, class) { return element::isnan(a) ? a : static_cast<T>((a > 0) - below_zero(a)); }
XP_COMPLEX(sign) {
  // The parts are scaled, so that the size neither overflows nor loses bits as a subnormal.
  const T scale = math::fmax(math::abs(z.real()), math::abs(z.imag()));
  if (scale == 0 && !element::isnan(z)) return Z<T>(0, 0);
  const Z<T> scaled(z.real() / scale, z.imag() / scale);
  const T size = element::abs(scaled);
  return Z<T>(scaled.real() / size, scaled.imag() / size);
}

// Division by zero gives 0, and the lowest value over -1 wraps.
XP_BINARY(remainder, Whole) {
  if (b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1))) return T{0};
  const auto rest = static_cast<T>(a % b);
  return rest != 0 && below_zero(rest) != below_zero(b) ? static_cast<T>(rest + b) : rest;
}
XP_BINARY(floor_divide, Whole) {
  if (b == 0) return T{0};
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return element::negative(a);
  return static_cast<T>(a / b - (a % b != 0 && below_zero(a) != below_zero(b)));
}
XP_BINARY(remainder, Real) {
  const T rest = math::fmod(a, b);
  if (rest == 0) return math::copysign(T(0), b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}
// The quotient is consistent with the remainder, as in Python, where 1 // 0.1 is 9.
XP_BINARY(floor_divide, Real) {
  const T plain = a / b;
  if (!math::isfinite(plain) || math::isinf(b)) return math::floor(plain);
  const T rest = math::fmod(a, b);
  const T whole =
      element::round((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? T(1) : T(0));
  return whole == 0 ? math::copysign(T(0), plain) : whole;
}

XP_BINARY(pow, Real) { return math::pow(a, b); }
// A negative exponent gives the real power, truncated.
XP_BINARY(pow, Whole) {
  if (below_zero(b) && element::abs(a) != 1) return T{0};
  Bits<T> power = 1;
  Bits<T> base = bits(a);
  for (Bits<T> exponent = bits(b); exponent != 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) power *= base;
  }
  return static_cast<T>(power);
}
template <class T>
XP_INLINE Z<T> pow(Z<T> a, Z<T> b) {
  if (b == Z<T>(0, 0)) return {1, 0};
  if (a == Z<T>(0, 0) && b.real() > 0) return {0, 0};
  return complex_math::exp(element::multiply(b, Z<T>(complex_math::log(a))));
}

XP_BINARY(logaddexp, Real) {
  if (a == b) return a + T(0.693147180559945309);  // Equal infinities have no difference.
  return element::maximum(a, b) + math::log1p(math::exp(-math::abs(a - b)));
}

XP_COMPLEX(expm1) {
  if (z.imag() == 0) return Z<T>(math::expm1(z.real()) + 0, z.imag());  // The sum turns -0 into +0.
  if (!(math::abs(z.real()) < 1) || !math::isfinite(z.imag())) {
    const Z<T> power = complex_math::exp(z);
    return Z<T>(power.real() - 1, power.imag());
  }
  const T half_sine = math::sin(z.imag() / 2);
  return Z<T>(math::expm1(z.real()) * math::cos(z.imag()) - 2 * half_sine * half_sine,
              math::exp(z.real()) * math::sin(z.imag()));
}
XP_COMPLEX(log1p) {
  const T x = z.real();
  const T y = z.imag();
  if (!(element::abs(z) < T(0.5))) return Z<T>(complex_math::log(Z<T>(1 + x, y)));
  return Z<T>(math::log1p(x * (2 + x) + y * y) / 2, math::atan2(y, 1 + x));
}
template <class T>
XP_INLINE Z<T> scaled_log(Z<T> z, double factor) {
  const Z<T> natural = complex_math::log(z);
  return {natural.real() * static_cast<T>(factor), natural.imag() * static_cast<T>(factor)};
}
XP_COMPLEX(log2) { return scaled_log(z, 1.44269504088896341); }
XP_COMPLEX(log10) { return scaled_log(z, 0.434294481903251828); }

template <class T>
XP_INLINE T where(bool condition, T a, T b) {
  return condition ? a : b;
}
template <class T>
XP_INLINE T clip(T x, T low, T high) {
  return element::minimum(element::maximum(x, low), high);
}

XP_UNARY(sigmoid, Real) {
  const T small = math::exp(-math::abs(a));
  return (a < 0 ? small : 1) / (1 + small);
}
/// Multiplies x by a gate in [0, 1]. A closed gate gives 0 even at -inf, where the product is NaN.
template <Real T>
XP_INLINE T gated(T x, T gate) {
  return gate == 0 ? -T(0) : x * gate;
}
XP_UNARY(silu, Real) { return gated(a, element::sigmoid(a)); }
XP_UNARY(gelu, Real) { return gated(a, math::erfc(a * T(-0.707106781186547524)) / 2); }
// (1 + tanh(u)) / 2 is sigmoid(2 u), which keeps its accuracy in the tail.
XP_UNARY(gelu_tanh, Real) {
  return gated(a, element::sigmoid(a * (T(gelu_slope) + T(gelu_cubic) * a * a)));
}
XP_UNARY(softplus, Real) { return (a < 0 ? T(0) : a) + math::log1p(math::exp(-math::abs(a))); }
XP_UNARY(erf, Real) { return math::erf(a); }
XP_UNARY(erfc, Real) { return math::erfc(a); }

// `a` is the result's gradient. `b` is the result of relu and tanh, and the input of the others.
XP_BINARY(relu_backward, Real) { return b <= 0 ? T(0) : a; }
XP_BINARY(tanh_backward, Real) { return a * (1 - b * b); }
XP_BINARY(sigmoid_backward, Real) {
  const T small = math::exp(-math::abs(b));
  return a * (small / ((1 + small) * (1 + small)));
}
XP_BINARY(silu_backward, Real) {
  return a * (element::sigmoid(b) + gated(b, element::sigmoid_backward(T(1), b)));
}
// This is `a` times the second derivative of silu at `b`, which every fit to forces needs.
XP_BINARY(silu_curvature, Real) {
  const T small = math::exp(-math::abs(b));
  const T inverse = 1 / (1 + small);
  return a * gated(2 - math::abs(b) * (1 - small) * inverse, small * inverse * inverse);
}
XP_BINARY(gelu_backward, Real) {
  return a * (math::erfc(b * T(-0.707106781186547524)) / 2 +
              gated(b, T(normal_peak) * math::exp(b * b / -2)));
}
XP_BINARY(gelu_tanh_backward, Real) {
  const T u = b * (T(gelu_slope) + T(gelu_cubic) * b * b);
  const T stretch = b * (T(gelu_slope) + T(3 * gelu_cubic) * b * b);
  return a * (element::sigmoid(u) + gated(stretch, element::sigmoid_backward(T(1), u)));
}

#undef XP_UNARY
#undef XP_BINARY
#undef XP_COMPLEX
#undef XP_REAL
#undef XP_FROM_LIBRARY

/// `unpack` and `pack` convert between the types in memory and those of the mathematics library.
template <class T>
XP_INLINE T unpack(T a) {
  return a;
}
template <class T>
XP_INLINE Z<T> unpack(Complex<T> a) {
  return {a.real, a.imag};
}
template <class T>
XP_INLINE T pack(T a) {
  return a;
}
template <class T>
XP_INLINE Complex<T> pack(Z<T> a) {
  return {a.real(), a.imag()};
}

/// `Definition<F>::of` calls the function above that has F's name, on the types in memory.
template <Function F>
struct Definition;
#define XP_DEFINE(name, ...)                         \
  template <>                                        \
  struct Definition<Function::name> {                \
    template <class... Inputs>                       \
    XP_INLINE static auto of(Inputs... inputs) {     \
      return pack(element::name(unpack(inputs)...)); \
    }                                                \
  };
XP_ALL_FUNCTIONS(XP_DEFINE)
#undef XP_DEFINE

/// Applies F to one element of each input, and ignores the inputs past F's arity.
template <Function F, class A, class T>
XP_INLINE auto apply(A a, [[maybe_unused]] T b, [[maybe_unused]] T c = {}) {
  if constexpr (arity_of<F> == 1) {
    return Definition<F>::of(a);
  } else if constexpr (arity_of<F> == 2) {
    return Definition<F>::of(a, b);
  } else {
    return Definition<F>::of(a, b, c);
  }
}

}  // namespace XP_MATH_FLAVOUR

template <class T>
inline constexpr DType dtype_of_element = dtype_of<T>;
template <class T>
inline constexpr DType dtype_of_element<Complex<T>> = sizeof(T) == 4 ? complex64 : complex128;

template <Function F, class T>
inline constexpr bool is_defined = takes(F, dtype_of_element<T>);

template <class T>
struct WithoutSign {
  using type = T;
};
template <std::signed_integral T>
struct WithoutSign<T> {
  using type = std::make_unsigned_t<T>;
};

/// F is compiled for this type, so that integers of one size share a kernel wherever their sign
/// plays no part.
template <Function F, class T>
using Compiled =
    std::conditional_t<kernel_of<F> == KernelKind::bits, typename WithoutSign<T>::type, T>;

template <Function F>
using FunctionTag = std::integral_constant<Function, F>;

/// Calls `visitor(FunctionTag<F>{}, Compiled<F, T>{})` if `function` is one of `Fs` and takes
/// `dtype`.
template <Function... Fs, class Visitor>
void visit_among(Function function, DType dtype, const Visitor& visitor) {
  visit_dtype(dtype, [&]<class T>(T) {
    const auto try_one = [&]<Function F>(FunctionTag<F> tag) {
      if constexpr (is_defined<F, T>) {
        if (function == F) visitor(tag, Compiled<F, T>{});
      }
    };
    (try_one(FunctionTag<Fs>{}), ...);
  });
}

template <class Visitor>
void visit_reduction(Function function, DType dtype, const Visitor& visitor) {
  visit_among<Function::add, Function::multiply, Function::maximum, Function::minimum>(
      function, dtype, visitor);
}

}  // namespace xp::detail::element

#undef XP_COMPLEX_MATH
#undef XP_MATH
#undef XP_MATH_FLAVOUR
