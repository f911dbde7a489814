"""Reductions, scans, sorting and normalisations."""

from collections.abc import Callable, Sequence
from typing import Any

import xp_kokkos as xp
from xp_kokkos import Array
from xp_kokkos._torch.operators.shapes import flatten, reshape, whole_part
from xp_kokkos._torch.outlines import any_length
from xp_kokkos._torch.refusals import UnsupportedError
from xp_kokkos._torch.table import Operands, add_rule, rule
from xp_kokkos._torch.values import cast

AS_GIVEN, CAST = Operands.AS_GIVEN, Operands.CAST
Dims = int | Sequence[int] | None


def axes_of(x: Array, dim: Dims) -> tuple[int, ...] | None:
    """To PyTorch an empty list means all axes, and a tensor of rank 0 has the axis 0."""
    if x.ndim == 0 or dim is None:
        return None
    return (dim,) if isinstance(dim, int) else tuple(dim) or None


def _reduction(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda x, dim=None, keepdim=False: function(x, axis=axes_of(x, dim), keepdims=keepdim)


for _names, _function in {
    "sum": xp.sum,
    "mean": xp.mean,
    "prod": xp.prod,
    "amax max.default": xp.max,
    "amin min.default": xp.min,
}.items():
    add_rule(CAST, _names, _reduction(_function))
for _name in ("any", "all", "count_nonzero"):
    add_rule(AS_GIVEN, _name, _reduction(getattr(xp, _name)))


def _add_extreme(name: str, find: Callable[..., Array]) -> None:
    def with_position(x: Array, dim: int, keepdim: bool = False) -> list[Array]:
        position = find(x, axis=dim, keepdims=True)
        both = [xp.take_along_axis(x, position, axis=dim), position]
        return both if keepdim else [xp.squeeze(each, axis=dim) for each in both]

    add_rule(AS_GIVEN, f"{name}.dim", with_position)
    add_rule(
        AS_GIVEN, f"arg{name}", lambda x, dim=None, keep=False: find(x, axis=dim, keepdims=keep)
    )


_add_extreme("max", xp.argmax)
_add_extreme("min", xp.argmin)


def _add_spread(name: str, function: Callable[..., Array]) -> None:
    def spread(x: Array, dim: Dims = None, correction: Any = None, keepdim: bool = False) -> Array:
        correction = 1 if correction is None else correction
        return function(x, axis=axes_of(x, dim), correction=correction, keepdims=keepdim)

    def with_mean(x: Array, dim: Dims = None, **options: Any) -> list[Array]:
        mean = _reduction(xp.mean)(x, dim, options.get("keepdim", False))
        return [spread(x, dim, **options), mean]

    add_rule(CAST, f"{name}.correction", spread)
    add_rule(CAST, f"{name}_mean.correction", with_mean)


_add_spread("var", xp.var)
_add_spread("std", xp.std)


@rule("linalg_vector_norm norm.Scalar norm.ScalarOpt_dim", CAST)
def vector_norm(x: Array, order: Any = 2, dim: Dims = None, keepdim: bool = False) -> Array:
    order = 2 if order is None else order
    return xp.linalg.vector_norm(x, axis=axes_of(x, dim), keepdims=keepdim, ord=order)


@rule("logsumexp", CAST)
def logsumexp(x: Array, dim: Dims, keepdim: bool = False) -> Array:
    axes = axes_of(x, dim)
    largest = xp.detach(xp.max(x, axis=axes, keepdims=True))
    shift = xp.where(xp.isinf(largest), 0, largest)
    totals = xp.sum(xp.exp(x - shift), axis=axes, keepdims=keepdim)
    return xp.log(totals) + reshape(shift, totals.shape)


add_rule(CAST, "_softmax", lambda x, dim, _: xp.softmax(x, axis=dim))
add_rule(CAST, "_log_softmax", lambda x, dim, _: x - logsumexp(x, dim, True))
add_rule(CAST, "cumsum", lambda x, dim: xp.cumulative_sum(x, axis=dim))
add_rule(CAST, "cumprod", lambda x, dim: xp.cumulative_prod(x, axis=dim))


@rule("sort")
def sort(x: Array, dim: int = -1, descending: bool = False, stable: Any = None) -> list[Array]:
    order = xp.argsort(x, axis=dim, descending=descending)
    return [xp.take_along_axis(x, order, axis=dim), order]


@rule("topk")
def first_of_sorted(x: Array, k: Any, dim: int = -1, largest: bool = True, *_: Any) -> list[Array]:
    return [whole_part(each, dim, 0, k) for each in sort(x, dim, largest)]


def _like_unique(x: Any, *_: Any) -> tuple[Any, Any, Any]:
    count = any_length(x)
    return x.new_empty(count), x.new_empty(x.shape).long(), x.new_empty(count).long()


@rule("_unique2", stand_in=_like_unique)
def unique(x: Array, *_: Any) -> list[Array]:
    found = xp.unique_all(x)
    return [found.values, found.inverse_indices, found.counts]


@rule("unique_consecutive", stand_in=_like_unique)
def unique_consecutive(
    x: Array, _inverse: bool = False, _counts: bool = False, dim: Any = None
) -> list[Array]:
    if dim is not None and x.ndim != 1:
        raise UnsupportedError("it must work on single elements, not on rows")
    flat = flatten(x)
    places = xp.arange(flat.shape[0])
    is_first = (places == 0) | (flat != flat[places - 1])
    values, runs = flat[is_first], xp.cumulative_sum(cast(is_first, xp.int64)) - 1
    counts = xp.segment_sum(xp.ones_like(runs), runs, values.shape[0])
    return [values, reshape(runs, x.shape), counts]


@rule("searchsorted.Tensor")
def search(
    bounds: Array, x: Array, right: bool = False, side: str | None = None, **options: Any
) -> Array:
    if bounds.ndim != 1:
        raise UnsupportedError("it must search one sorted vector")
    side = "right" if right or side == "right" else "left"
    return xp.searchsorted(bounds, x, side=side, sorter=options.get("sorter"))


add_rule(AS_GIVEN, "bucketize.Tensor", lambda x, bounds, **options: search(bounds, x, **options))


def _affine(x: Array, weight: Array | None, bias: Array | None, trailing: int = 0) -> Array:
    """The weights' last axis lies `trailing` axes before that of x."""
    spread = (..., *[None] * trailing)
    x = x if weight is None else x * weight[spread]
    return x if bias is None else x + bias[spread]


@rule("layer_norm")
def layer_norm(
    x: Array,
    shape: Sequence[int],
    weight: Array | None = None,
    bias: Array | None = None,
    eps: float = 1e-5,
    *_: Any,
) -> Array:
    return _affine(reshape(xp.layer_norm(flatten(x, -len(shape)), eps=eps), x.shape), weight, bias)


@rule("group_norm")
def group_norm(
    x: Array,
    groups: int,
    weight: Array | None = None,
    bias: Array | None = None,
    eps: float = 1e-5,
    *_: Any,
) -> Array:
    rows = flatten(x, 1)
    grouped = reshape(rows, (x.shape[0], groups, rows.shape[1] // groups))
    return _affine(reshape(xp.layer_norm(grouped, eps=eps), x.shape), weight, bias, x.ndim - 2)


@rule("rms_norm")
def rms_norm(
    x: Array, shape: Sequence[int], weight: Array | None = None, eps: float | None = None
) -> Array:
    squares = xp.mean(x * x, axis=tuple(range(-len(shape), 0)), keepdims=True)
    eps = xp.finfo(x.dtype).eps if eps is None else eps
    return _affine(x * (1 / xp.sqrt(squares + eps)), weight, None)


@rule("batch_norm")
def batch_norm(
    x: Array,
    weight: Array | None,
    bias: Array | None,
    mean: Array | None,
    variance: Array | None,
    is_training: bool,
    _momentum: float,
    eps: float,
    *_: Any,
) -> Array:
    if is_training and mean is not None:
        raise UnsupportedError("it updates its statistics; is the model in eval() mode?")
    if mean is None or variance is None:
        axes = (0, *range(2, x.ndim))
        mean, variance = xp.mean(x, axis=axes), xp.var(x, axis=axes)
    centred = _affine(x, None, -mean, x.ndim - 2)
    scaled = _affine(centred, 1 / xp.sqrt(variance + eps), None, x.ndim - 2)
    return _affine(scaled, weight, bias, x.ndim - 2)


@rule("instance_norm")
def instance_norm(x: Array, weight: Any, bias: Any, mean: Any, variance: Any, *rest: Any) -> Array:
    uses_own, _, eps, _ = rest
    if mean is None:
        return group_norm(x, x.shape[1], weight, bias, eps)
    return batch_norm(x, weight, bias, mean, variance, uses_own, 0, eps)
