// This header has transcendental functions on vectors, each within a few ULP over the whole range.
// Highway's own exp, sin and cos hold their accuracy on only a part of it.

#if defined(XP_SIMD_VECTOR_FUNCTIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef XP_SIMD_VECTOR_FUNCTIONS_INL
#undef XP_SIMD_VECTOR_FUNCTIONS_INL
#else
#define XP_SIMD_VECTOR_FUNCTIONS_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "simd/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace xp::detail::simd::HWY_NAMESPACE {

/// Unlike Min and Max, this keeps a NaN on every processor.
template <class D, class V>
HWY_INLINE V clamped(D d, V x, hn::TFromD<D> low, hn::TFromD<D> high) {
  x = hn::IfThenElse(hn::Lt(x, hn::Set(d, low)), hn::Set(d, low), x);
  return hn::IfThenElse(hn::Gt(x, hn::Set(d, high)), hn::Set(d, high), x);
}

template <class D, class V>
HWY_INLINE V vector_exp(D d, V x) {
  using T = hn::TFromD<D>;
  constexpr bool single = sizeof(T) == 4;
  const auto vanishes = hn::Lt(x, hn::Set(d, single ? T(-104) : T(-746)));
  const SplitExponent<D> split(
      d, clamped(d, hn::IfThenZeroElse(vanishes, x), T(-746), single ? T(89) : T(710)));
  // The power of two is applied in two factors, so that only the last product can overflow or be
  // subnormal.
  const auto rises = hn::Gt(x, hn::Zero(d));
  const V bias = hn::IfThenElse(rises, hn::Set(d, T(-64)), hn::Set(d, T(64)));
  const V rest = hn::IfThenElse(rises, hn::Set(d, T(0x1p64)), hn::Set(d, T(0x1p-64)));
  const V power = hn::MulAdd(split.slope, split.r, hn::Set(d, 1));
  return hn::IfThenZeroElse(vanishes, hn::Mul(hn::Mul(power, split.scale(d, bias)), rest));
}

/// Returns exp(x) - 1 for x in [-40, 40].
template <class D, class V>
HWY_INLINE V moderate_expm1(D d, V x) {
  const SplitExponent<D> split(d, x);
  const V scale = split.scale(d);
  return hn::MulAdd(hn::Mul(split.slope, split.r), scale, hn::Sub(scale, hn::Set(d, 1)));
}

template <class D, class V>
HWY_INLINE V vector_expm1(D d, V x) {
  const V result = hn::CopySign(moderate_expm1(d, clamped(d, x, -40, 40)), x);
  const auto large = hn::Gt(x, hn::Set(d, 40));
  return hn::AllFalse(d, large) ? result : hn::IfThenElse(large, vector_exp(d, x), result);
}

/// With m = expm1(-2 |x|), tanh |x| is -m / (m + 2), which neither overflows nor cancels near 0.
template <class D, class V>
HWY_INLINE V vector_tanh(D d, V x) {
  const V twice = hn::Mul(hn::Abs(x), hn::Set(d, -2));
  const V limit = hn::Set(d, -40);
  const V m = moderate_expm1(d, hn::IfThenElse(hn::Lt(twice, limit), limit, twice));
  return hn::CopySign(hn::Div(m, hn::Add(m, hn::Set(d, 2))), x);
}

/// Adds the cases of zero, negative numbers, infinity and NaN to Highway's logarithm.
template <class D, class V>
HWY_INLINE V vector_log(D d, V x) {
  using Limits = std::numeric_limits<hn::TFromD<D>>;
  const V infinity = hn::Set(d, Limits::infinity());
  V result = hn::IfThenElse(hn::Lt(x, infinity), hn::Log(d, x), x);
  result = hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Neg(infinity), result);
  return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::Set(d, Limits::quiet_NaN()), result);
}

/// The second term is what rounding 1 + x has taken from the logarithm.
template <class D, class V>
HWY_INLINE V vector_log1p(D d, V x) {
  const V one = hn::Set(d, 1);
  const V sum = hn::Add(one, x);
  const V logarithm = vector_log(d, sum);
  const V lost = hn::Div(hn::Sub(x, hn::Sub(sum, one)), sum);
  return hn::CopySign(hn::IfThenElse(hn::IsFinite(logarithm), hn::Add(logarithm, lost), logarithm),
                      x);
}

template <class D, class V>
HWY_INLINE V vector_softplus(D d, V x) {
  return hn::Add(hn::IfThenZeroElse(hn::Lt(x, hn::Zero(d)), x),
                 vector_log1p(d, exp_nonpositive(d, hn::Neg(hn::Abs(x)))));
}

/// Returns the sine, or the cosine if `Cosine` is set. It reduces |x| to n pi / 2 + r, and the
/// quadrant, n modulo 4, picks the sine or cosine of r and the sign.
template <bool Cosine, class D, class V>
HWY_INLINE V vector_sine(D d, V x) {
  using T = hn::TFromD<D>;
  constexpr bool single = sizeof(T) == 4;
  const V size = hn::Abs(x);
  const V rounder = hn::Set(d, single ? T(0x1.8p23) : T(0x1.8p52));
  const V shifted = hn::MulAdd(size, hn::Set(d, T(0x1.45f306dc9c883p-1)), rounder);
  const V n = hn::Sub(shifted, rounder);
  // This subtracts n pi / 2 in parts so short that their products with n are exact.
  V r = size;
  if constexpr (single) {
    for (const T part : {0x1.92p+0F, 0x1.fb4p-12F, 0x1.444p-24F, 0x1.68c234p-39F})
      r = hn::NegMulAdd(n, hn::Set(d, part), r);
  } else {
    for (const T part : {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69})
      r = hn::NegMulAdd(n, hn::Set(d, part), r);
  }

  // The polynomials are fitted at the Chebyshev nodes of |r| <= pi / 4.
  const V z = hn::Mul(r, r);
  V sine;
  V cosine;
  if constexpr (single) {
    sine = polynomial(d, z, -0.16666667F, 0.008333332F, -0.00019840039F, 2.7243781e-06F);
    cosine = polynomial(d, z, 1.0F, -0.5F, 0.041666665F, -0.0013888279F, 2.4542871e-05F);
  } else {
    sine = polynomial(d, z, -0.16666666666666666, 0.008333333333333331, -0.00019841269841264567,
                      2.7557319218954762e-06, -2.505210610025599e-08, 1.6058510875319195e-10,
                      -7.585486485235938e-13);
    cosine = polynomial(d, z, 1.0, -0.5, 0.041666666666666664, -0.0013888888888887241,
                        2.480158729853226e-05, -2.7557317151858866e-07, 2.087612153460821e-09,
                        -1.138086817143567e-11);
  }
  sine = hn::MulAdd(hn::Mul(sine, z), r, r);

  const hn::RebindToUnsigned<D> bits;
  const auto quadrant = hn::Add(hn::BitCast(bits, shifted), hn::Set(bits, Cosine ? 1 : 0));
  const auto odd = hn::RebindMask(d, hn::TestBit(quadrant, hn::Set(bits, 1)));
  V sign = hn::BitCast(d, hn::ShiftLeft<8 * sizeof(T) - 2>(quadrant));
  if constexpr (!Cosine) sign = hn::Xor(sign, x);
  const V result = hn::Xor(hn::IfThenElse(odd, cosine, sine), hn::And(sign, hn::SignBit(d)));

  // The C library takes what those parts cannot reduce: large arguments, and the few that cancel.
  const auto hard =
      hn::Or(hn::Gt(size, hn::Set(d, single ? T(12000) : T(1.5e6))),
             hn::Lt(hn::Abs(r), hn::Mul(n, hn::Set(d, single ? T(0x1p-22) : T(0x1p-44)))));
  if (hn::AllFalse(d, hard)) [[likely]]
    return result;
  T exact[lanes<D>];
  hn::StoreU(x, d, exact);
  for (T& value : exact) value = Cosine ? std::cos(value) : std::sin(value);
  return hn::IfThenElse(hard, hn::LoadU(d, exact), result);
}

template <class D, class V>
HWY_INLINE V vector_sigmoid(D d, V x) {
  const V one = hn::Set(d, 1);
  const V small = exp_nonpositive(d, hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(d)), small, one), hn::Add(one, small));
}

/// Returns exp(s^2 / 2) P(X > s) for a standard normal X, and s from 0 to 40, or to 15 in float.
template <class D, class V>
HWY_INLINE V scaled_normal_tail(D d, V s) {
  using T = hn::TFromD<D>;
  const V above = hn::Add(s, hn::Set(d, 4));
  const V t = hn::Div(hn::Sub(s, hn::Set(d, 4)), above);
  // The polynomial approximates (s + 1) exp(s^2 / 2) P(X > s), and is fitted at the Chebyshev nodes
  // of t.
  V scaled;
  if constexpr (sizeof(T) == 4) {
    scaled =
        polynomial(d, t, 0.47205322F, -0.0967034F, 0.013998538F, 0.02859756F, -0.032183908F,
                   0.017966054F, -0.0050542465F, -0.00041190658F, 0.0007262458F, 9.1524745e-05F);
  } else {
    scaled = polynomial(d, t, 0.47205320650984467, -0.09670347732652582, 0.013999634724425385,
                        0.028600364053551482, -0.032197837428084124, 0.017936097479653624,
                        -0.005002378591084706, -0.0002856230976918773, 0.0006948971050647634,
                        -9.443025611294547e-05, -8.785318732035834e-05, 2.1250059867512045e-05,
                        1.3626886779207572e-05, -3.4322292663927294e-06, -2.6129632472369104e-06,
                        4.0453496074040365e-07, 5.521195332242644e-07, 1.42485002339593e-09,
                        -1.1116003136701888e-07, -1.9907797909474972e-08, 1.776183188385037e-08,
                        6.268135725359487e-09, -1.576226490491662e-09, -8.021393100262695e-10);
  }
  return hn::Div(scaled, hn::Add(s, hn::Set(d, 1)));
}

/// Returns the standard normal distribution function, with a small relative error in its lower tail
/// too.
template <class D, class V>
HWY_INLINE V normal_distribution(D d, V x) {
  using T = hn::TFromD<D>;
  const V s = clamped(d, hn::Abs(x), 0, sizeof(T) == 4 ? 15 : 40);
  const V density = exp_nonpositive(d, hn::Mul(hn::Mul(s, s), hn::Set(d, T(-0.5))));
  const V tail = hn::Mul(scaled_normal_tail(d, s), density);
  return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), tail, hn::Sub(hn::Set(d, 1), tail));
}

template <class D, class V>
HWY_INLINE V vector_erfc(D d, V x) {
  using T = hn::TFromD<D>;
  constexpr bool single = sizeof(T) == 4;
  const V size = clamped(d, hn::Abs(x), 0, single ? T(10.5) : T(28));
  // A rounded square would cost exp as many units as it is large. That of `coarse` is exact.
  const V grid = hn::Set(d, single ? T(0x1p15) : T(0x1p31));
  const V coarse = hn::Sub(hn::Add(size, grid), grid);
  const V rest = hn::Mul(hn::Sub(coarse, size), hn::Add(coarse, size));
  const V half = scaled_normal_tail(d, hn::Mul(size, hn::Set(d, std::numbers::sqrt2_v<T>)));
  const V scaled = hn::Add(half, half);
  const V tail = hn::Mul(hn::MulAdd(scaled, moderate_expm1(d, rest), scaled),
                         exp_nonpositive(d, hn::Neg(hn::Mul(coarse, coarse))));
  return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::Sub(hn::Set(d, 2), tail), tail);
}

/// Near 0, where 1 - erfc would cancel, this sums Taylor's series.
template <class D, class V>
HWY_INLINE V vector_erf(D d, V x) {
  using T = hn::TFromD<D>;
  constexpr auto coefficients = [] {
    std::array<T, sizeof(T) == 4 ? 8 : 15> all{};
    double term = 2 * std::numbers::inv_sqrtpi;
    for (int n = 0; n < std::ssize(all); term /= -++n)
      all[all.size() - 1 - n] = static_cast<T>(term / (2 * n + 1));
    return all;
  }();
  const V size = hn::Abs(x);
  const auto is_near = hn::Lt(size, hn::Set(d, T(0.75)));
  const V square = hn::IfThenElseZero(is_near, hn::Mul(x, x));
  V series = hn::Zero(d);
  for (const T coefficient : coefficients)
    series = hn::MulAdd(series, square, hn::Set(d, coefficient));
  return hn::IfThenElse(is_near, hn::Mul(x, series),
                        hn::CopySign(hn::Sub(hn::Set(d, 1), vector_erfc(d, size)), x));
}

}  // namespace xp::detail::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
