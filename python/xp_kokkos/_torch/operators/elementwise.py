"""Arithmetic, comparisons, functions of one number and activations."""

import math
from collections.abc import Callable
from typing import Any

import torch

import xp_kokkos as xp
from xp_kokkos import Array
from xp_kokkos._torch.table import Operands, add_rule, rule
from xp_kokkos._torch.values import as_array, cast

CAST, COMPARED, AFTER_DTYPE = Operands.CAST, Operands.COMPARED, Operands.AFTER_DTYPE

_SAME_NAMES = """abs acos acosh asin asinh atan atan2 atanh bitwise_and bitwise_or bitwise_xor ceil
    copysign cos cosh erf erfc exp expm1 floor floor_divide hypot log log10 log1p log2 logaddexp
    positive reciprocal remainder sigmoid sign silu sin sinh sqrt square tan tanh trunc"""
for _name in _SAME_NAMES.split():
    add_rule(CAST, _name, getattr(xp, _name))
for _name in ("isfinite", "isinf", "isnan", "signbit"):
    add_rule(Operands.AS_GIVEN, _name, getattr(xp, _name))
for _name in ("logical_and", "logical_not", "logical_or", "logical_xor"):
    add_rule(Operands.AS_GIVEN, _name, getattr(xp, _name))
add_rule(CAST, "neg", xp.negative)
add_rule(CAST, "sgn", xp.sign)
add_rule(CAST, "bitwise_not", xp.bitwise_invert)
add_rule(CAST, "maximum max.other", xp.maximum)
add_rule(CAST, "minimum min.other", xp.minimum)
add_rule(CAST, "round.default", xp.round)
add_rule(CAST, "round.decimals", lambda x, decimals: xp.round(x * 10**decimals) / 10**decimals)
add_rule(CAST, "__lshift__ bitwise_left_shift", xp.bitwise_left_shift)
add_rule(CAST, "__rshift__ bitwise_right_shift", xp.bitwise_right_shift)
add_rule(
    Operands.AS_GIVEN,
    "isin.Tensor_Tensor",
    lambda x, of, invert=False, **_: xp.isin(x, of, invert=invert),
)
add_rule(CAST, "rsqrt", lambda x: 1 / xp.sqrt(x))
add_rule(CAST, "exp2", lambda x: xp.exp(math.log(2) * x))
add_rule(COMPARED, "eq", xp.equal)
add_rule(COMPARED, "ne", xp.not_equal)
add_rule(COMPARED, "lt", xp.less)
add_rule(COMPARED, "le", xp.less_equal)
add_rule(COMPARED, "gt", xp.greater)
add_rule(COMPARED, "ge", xp.greater_equal)


def scaled(x: Any, factor: Any) -> Any:
    return x if isinstance(factor, int | float) and factor == 1 else x * factor


@rule("add", CAST)
def add(x: Array, other: Any, alpha: Any = 1) -> Array:
    return xp.logical_or(x, other) if x.dtype == xp.bool else x + scaled(other, alpha)


@rule("sub", CAST)
def subtract(x: Array, other: Any, alpha: Any = 1) -> Any:
    return x - scaled(other, alpha)


@rule("rsub", CAST)
def subtract_from(x: Array, other: Any, alpha: Any = 1) -> Any:
    return other - scaled(x, alpha)


@rule("mul", CAST)
def multiply(x: Array, other: Any) -> Array:
    return xp.logical_and(x, other) if x.dtype == xp.bool else x * other


@rule("div", AFTER_DTYPE)
def divide(dtype: xp.DType, x: Any, other: Any, rounding_mode: str | None = None) -> Array:
    a, b = as_array(x, dtype), as_array(other, dtype)
    if rounding_mode is None:
        return a / b
    if rounding_mode == "floor":
        return a // b
    is_real = xp.isdtype(dtype, "real floating")
    return xp.trunc(a / b) if is_real else (a - truncated_remainder(dtype, a, b)) // b


@rule("fmod", AFTER_DTYPE)
def truncated_remainder(dtype: xp.DType, x: Array, other: Any) -> Array:
    a, b = cast(x, dtype), abs(as_array(other, dtype))
    return xp.where(a < 0, -(-a % b), a % b)


@rule("pow", AFTER_DTYPE)
def power(dtype: xp.DType, x: Any, exponent: Any) -> Array:
    base = as_array(x, dtype)
    if isinstance(exponent, float) and abs(exponent) == 0.5:
        return xp.sqrt(base) if exponent > 0 else 1 / xp.sqrt(base)
    return xp.pow(base, as_array(exponent, dtype))


@rule("where.self where.ScalarSelf where.ScalarOther where.Scalar", AFTER_DTYPE)
def where(dtype: xp.DType, condition: Array, x: Any, other: Any) -> Array:
    return xp.where(cast(condition, xp.bool), as_array(x, dtype), as_array(other, dtype))


@rule("masked_fill")
def masked_fill(x: Array, mask: Array, value: Any) -> Array:
    return where(x.dtype, mask, value, x)


def _share_at_a_tie(function: Callable[[Any], Any]) -> float:
    """How much of the gradient a function gives to an operand of 0 that ties with another."""
    with torch.inference_mode(False), torch.enable_grad():
        zero = torch.zeros((), device="cpu", requires_grad=True)
        return float(torch.autograd.grad(function(zero), zero)[0])


# PyTorch 2.11 gives the first operand all of it, and 2.16 none beside a number and half beside a
# tensor. A potential follows the PyTorch that converts it.
_SHARE_BESIDE_A_NUMBER = _share_at_a_tie(lambda x: x.clamp(min=0))
_SHARE_BESIDE_A_TENSOR = _share_at_a_tie(lambda x: x.clamp(min=x.detach()))
_SHARE_IN_FMAX = _share_at_a_tie(lambda x: x.fmax(x.detach()))


@rule("clamp", CAST)
def clamp(x: Array, min: Any = None, max: Any = None) -> Array:
    for bound, beyond, at_or_beyond, nearer in (
        (min, xp.less, xp.less_equal, xp.maximum),
        (max, xp.greater, xp.greater_equal, xp.minimum),
    ):
        if bound is None:
            continue
        share = _SHARE_BESIDE_A_TENSOR if isinstance(bound, Array) else _SHARE_BESIDE_A_NUMBER
        if share == 0.5:
            x = nearer(x, as_array(bound, x.dtype))
        else:
            is_cut = (beyond if share == 1 else at_or_beyond)(x, bound)
            if isinstance(bound, Array):
                is_cut = is_cut | xp.isnan(bound)
            x = where(x.dtype, is_cut, bound, x)
    return x


add_rule(CAST, "clamp_min", clamp)
add_rule(CAST, "clamp_max", lambda x, max: clamp(x, None, max))


@rule("relu", CAST)
def relu(x: Array) -> Array:
    return xp.where(x <= 0, 0, x)


@rule("hardtanh", CAST)
def hardtanh(x: Array, low: float = -1, high: float = 1) -> Array:
    return xp.where(x <= low, low, xp.where(x >= high, high, x))


@rule("leaky_relu", CAST)
def leaky_relu(x: Array, slope: Any = 0.01) -> Array:
    return xp.where(x > 0, x, slope * x)


add_rule(CAST, "_prelu_kernel", leaky_relu)


@rule("elu", CAST)
def elu(x: Array, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Array:
    # The branch that is not taken must stay finite, or its gradient of 0 would become NaN.
    below = xp.expm1(scaled(xp.where(x > 0, 0, x), input_scale))
    return xp.where(x > 0, scaled(x, scale), scaled(below, alpha * scale))


add_rule(CAST, "celu", lambda x, alpha=1.0: elu(x, alpha, 1, 1 / alpha))


@rule("softplus", CAST)
def softplus(x: Array, beta: float = 1, threshold: float = 20) -> Array:
    steep = scaled(x, beta)
    return xp.where(steep > threshold, x, scaled(xp.softplus(steep), 1 / beta))


add_rule(CAST, "log_sigmoid", lambda x: -xp.softplus(-x))
add_rule(CAST, "mish", lambda x: x * xp.tanh(xp.softplus(x)))
add_rule(CAST, "gelu", lambda x, approximate="none": xp.gelu(x, approximate=approximate == "tanh"))
add_rule(CAST, "lerp", lambda x, end, weight: x + weight * (end - x))
add_rule(CAST, "addcmul", lambda x, a, b, value=1: x + scaled(a * b, value))
add_rule(CAST, "addcdiv", lambda x, a, b, value=1: x + scaled(a / b, value))


@rule("sinc", CAST)
def sinc(x: Array) -> Array:
    angle = math.pi * xp.where(x == 0, 1, x)
    return xp.where(x == 0, 1, xp.sin(angle) / angle)


@rule("xlogy", AFTER_DTYPE)
def times_logarithm(dtype: xp.DType, x: Any, y: Any) -> Array:
    a, b = as_array(x, dtype), as_array(y, dtype)
    return a * xp.log(xp.where((a == 0) & (b <= 0), 1, b))


@rule("fmax", CAST)
def fmax(a: Array, b: Array) -> Array:
    if _SHARE_IN_FMAX == 1:
        return xp.where((a >= b) | xp.isnan(b), a, b)
    return xp.where(xp.isnan(b), a, xp.where(xp.isnan(a), b, xp.maximum(a, b)))


@rule("fmin", CAST)
def fmin(a: Array, b: Array) -> Array:
    if _SHARE_IN_FMAX == 1:
        return xp.where((a <= b) | xp.isnan(b), a, b)
    return xp.where(xp.isnan(b), a, xp.where(xp.isnan(a), b, xp.minimum(a, b)))
