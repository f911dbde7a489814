"""Gathers, scatters and selections by masks."""

import math
from collections.abc import Sequence
from typing import Any

import xp_kokkos as xp
from xp_kokkos import Array
from xp_kokkos._torch.operators.elementwise import scaled
from xp_kokkos._torch.operators.shapes import along, flatten, reshape
from xp_kokkos._torch.outlines import any_length
from xp_kokkos._torch.refusals import UnsupportedError
from xp_kokkos._torch.sizes import same_formula
from xp_kokkos._torch.table import Operands, add_rule, rule
from xp_kokkos._torch.values import as_array, cast, copy_of

AS_GIVEN, AFTER_REPEATS = Operands.AS_GIVEN, Operands.AFTER_REPEATS


def _subscripts(indices: Sequence[Array | None]) -> tuple[Any, ...]:
    return tuple(slice(None) if each is None else each for each in indices)


def _without_masks(indices: Sequence[Array | None]) -> list[Array | None]:
    """Each mask becomes the positions of its true entries, with an array for each of its axes."""
    plain: list[Array | None] = []
    for each in indices:
        is_mask = each is not None and each.dtype in (xp.bool, xp.uint8)
        plain += xp.nonzero(each) if each is not None and is_mask else [each]
    return plain


def _unwrapped(where: Array, extent: Any) -> Array:
    """Where PyTorch refuses a negative index, this puts it out of range, so xp does not wrap it."""
    return xp.where(where < 0, where - extent, where)


def within(where: Array, extent: Any) -> Array:
    """Returns the same indices by a gather, so that each run checks them against the extent."""
    return xp.arange(extent, dtype=where.dtype)[_unwrapped(where, extent)]


@rule("index.Tensor _unsafe_index")
def index(x: Array, indices: Sequence[Array | None]) -> Array:
    return x[_subscripts(_without_masks(indices))]


@rule("index_select")
def index_select(x: Array, dim: int, where: Array) -> Array:
    return xp.take(x, _unwrapped(flatten(where), x.shape[dim]), axis=dim)


add_rule(AS_GIVEN, "embedding", lambda table, where, *_: table[_unwrapped(where, table.shape[0])])
add_rule(AS_GIVEN, "take", lambda x, where: flatten(x)[where])
add_rule(AS_GIVEN, "nonzero", lambda x: xp.stack(xp.nonzero(x), axis=1))
add_rule(AS_GIVEN, "nonzero_numpy where.default", xp.nonzero)


@rule("masked_select")
def masked_select(x: Array, mask: Array) -> Array:
    x, mask = xp.broadcast_arrays(x, mask)
    return x[mask]


def _cut_to(x: Array, where: Array, dim: int | None) -> Array:
    """PyTorch lets indices be shorter than a tensor on the axes that they do not index."""
    kept = None if dim is None else dim % x.ndim
    return x[
        tuple(
            slice(None if axis == kept or same_formula(own, theirs) else theirs)
            for axis, (own, theirs) in enumerate(zip(x.shape, where.shape, strict=True))
        )
    ]


def _fills(x: Array, where: Array, dim: int) -> bool:
    return same_formula(_cut_to(x, where, dim).shape, x.shape)


def _as_vector(where: Array, dim: int, repeats: Sequence[bool]) -> Array | None:
    """Models expand a vector of indices to a tensor's shape, but xp streams the vector."""
    others = [axis for axis in range(where.ndim) if axis != dim % where.ndim]
    if not all(repeats[k] and isinstance(where.shape[k], int) and where.shape[k] for k in others):
        return None
    return where[tuple(0 if axis in others else slice(None) for axis in range(where.ndim))]


@rule("gather", AFTER_REPEATS)
def gather(repeats: Sequence[bool], x: Array, dim: int, where: Array, **_: Any) -> Array:
    x = _cut_to(x, where, dim)
    if (vector := _as_vector(where, dim, repeats)) is not None:
        return index_select(x, dim, vector)
    return xp.take_along_axis(x, _unwrapped(where, x.shape[dim]), axis=dim)


def _segment_product(values: Array, rows: Array, count: Any) -> Array:
    """It sums logarithms. A lone zero stays a factor, since it has a gradient."""
    if not xp.isdtype(values.dtype, "real floating"):
        raise UnsupportedError("xp scatters products only of floats")

    def total(terms: Array) -> Array:
        return xp.segment_sum(cast(terms, xp.float64), rows, count)

    is_zero = values == 0
    size = xp.exp(total(xp.log(abs(cast(xp.where(is_zero, 1, values), xp.float64)))))
    sign, zeros = 1 - 2 * (total(values < 0) % 2), total(is_zero)
    lone_zero = xp.where(zeros == 1, total(xp.where(is_zero, values, 0)), 0)
    return cast(sign * size * xp.where(zeros == 0, 1, lone_zero), values.dtype)


def _combined_rows(x: Array, rows: Array, values: Array, kind: str, includes_own: bool) -> Array:
    """Combines values into the rows of x that a vector of indices names."""
    count, is_real = x.shape[0], xp.isdtype(x.dtype, "real floating")

    def counts() -> Array:
        ones = xp.ones(rows.shape, dtype=x.dtype if is_real else xp.int64)
        return xp.segment_sum(ones, rows, count)[(..., *[None] * (x.ndim - 1))]

    if kind in ("amax", "amin"):
        low, high = (-xp.inf, xp.inf) if is_real else (xp.iinfo(x.dtype).min, xp.iinfo(x.dtype).max)
        start = x if includes_own else xp.full_like(x, low if kind == "amax" else high)
        found = copy_of(start)
        (xp.maximum_at if kind == "amax" else xp.minimum_at)(found, rows, values)
    elif kind in ("sum", "mean"):
        found = xp.segment_sum(values, rows, count)
        found = x + found if includes_own else found
        if kind == "mean":
            number = counts() + 1 if includes_own else xp.maximum(counts(), 1)
            found = found / number if is_real else found // number
    else:
        found = _segment_product(values, rows, count)
        found = x * found if includes_own else found
    return found if includes_own else xp.where(counts() > 0, found, x)


@rule("index_reduce")
def index_reduce(
    x: Array, dim: int, where: Array, source: Array, kind: str, include_self: bool = True
) -> Array:
    rows, values = xp.moveaxis(x, dim, 0), xp.moveaxis(cast(source, x.dtype), dim, 0)
    where = _unwrapped(flatten(where), x.shape[dim])
    return xp.moveaxis(_combined_rows(rows, where, values, kind, include_self), 0, dim)


@rule("index_add")
def index_add(x: Array, dim: int, where: Array, source: Array, alpha: Any = 1) -> Array:
    return index_reduce(x, dim, where, scaled(source, alpha), "sum")


@rule("index_fill")
def _replaced(x: Array, dim: int, where: Array, source: Any) -> Array:
    whole = copy_of(x)
    whole[along(x, dim, flatten(where))] = as_array(source, x.dtype)
    return whole


@rule("index_copy")
def index_copy(x: Array, dim: int, where: Array, source: Array) -> Array:
    return _replaced(x, dim, _unwrapped(where, x.shape[dim]), source)


def _as_flat_scatter(x: Array, dim: int, where: Array) -> Array:
    """Returns, for each index, the position in the flattened x that it names."""
    # Past the first axis an index is out of range anyway. Past another, it would reach a later row.
    where = (_unwrapped if dim % x.ndim == 0 else within)(where, x.shape[dim])
    positions = xp.zeros((), dtype=xp.int64)
    for axis, extent in enumerate(where.shape):
        own = xp.arange(extent)[(..., *[None] * (x.ndim - 1 - axis))]
        positions = positions * x.shape[axis] + (where if axis == dim % x.ndim else own)
    return flatten(positions)


def _values_for(x: Array, where: Array, source: Any) -> Array:
    if isinstance(source, Array) and source.ndim > 0:
        return _cut_to(cast(source, x.dtype), where, None)
    return xp.broadcast_to(as_array(source, x.dtype), where.shape)


@rule("scatter_reduce scatter_add", AFTER_REPEATS)
def scatter_reduce(
    repeats: Sequence[bool],
    x: Array,
    dim: int,
    where: Array,
    source: Any,
    kind: str = "sum",
    include_self: bool = True,
) -> Array:
    values = _values_for(x, where, source)
    if _fills(x, where, dim):
        if (vector := _as_vector(where, dim, repeats)) is not None:
            return index_reduce(x, dim, vector, values, kind, include_self)
        if kind == "sum" and include_self:
            return xp.scatter_sum(x, dim, _unwrapped(where, x.shape[dim]), values)
    positions = _as_flat_scatter(x, dim, where)
    flat = _combined_rows(flatten(x), positions, flatten(values), kind, include_self)
    return reshape(flat, x.shape)


@rule("scatter", AFTER_REPEATS)
def scatter(
    repeats: Sequence[bool], x: Array, dim: int, where: Array, source: Any, reduce: Any = None
) -> Array:
    if reduce is not None:
        return scatter_reduce(repeats, x, dim, where, source, "sum" if reduce == "add" else reduce)
    values = _values_for(x, where, source)
    # One index for each position, as in a one-hot code, needs only a comparison.
    if same_formula(where.shape[dim], 1) and _fills(x, where, dim):
        places = xp.arange(x.shape[dim])[(..., *[None] * (x.ndim - 1 - dim % x.ndim))]
        return xp.where(places == within(where, x.shape[dim]), values, x)
    flat = _replaced(flatten(x), 0, _as_flat_scatter(x, dim, where), flatten(values))
    return reshape(flat, x.shape)


@rule("index_put _index_put_impl")
def index_put(
    x: Array, indices: Sequence[Array | None], values: Array, adds: bool = False, *_: Any
) -> Array:
    values = cast(values, x.dtype)
    first = indices[0]
    if len(indices) == 1 and first is not None and first.dtype == xp.bool and values.ndim == 0:
        mask = first[(..., *[None] * (x.ndim - first.ndim))]
        return xp.where(mask, x + values if adds else values, x)
    plain = _without_masks(indices)
    if not adds:
        whole = copy_of(x)
        whole[_subscripts(plain)] = values
        return whole
    if len(plain) == 1 and plain[0] is not None and plain[0].ndim == 1:
        terms = xp.broadcast_to(values, plain[0].shape + x.shape[1:])
        return _combined_rows(x, plain[0], terms, "sum", True)
    positions = index(reshape(xp.arange(math.prod(x.shape)), x.shape), plain)
    terms = flatten(xp.broadcast_to(values, positions.shape))
    return reshape(_combined_rows(flatten(x), flatten(positions), terms, "sum", True), x.shape)


def _like_counts(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    like = x.long() if weights is None else weights if weights.is_floating_point() else x.double()
    return like.new_empty(any_length(x))


@rule("bincount", stand_in=_like_counts)
def bincount(x: Array, weights: Array | None = None, minlength: Any = 0) -> Array:
    """A least length is taken to be the length, which each run checks."""
    counts = xp.bincount(x, weights, minlength=minlength)
    return counts if same_formula(minlength, 0) else reshape(counts, (minlength,))


@rule("masked_scatter")
def masked_scatter(x: Array, mask: Array, source: Array) -> Array:
    where = xp.nonzero(flatten(xp.broadcast_to(mask, x.shape)))[0]
    values = flatten(source)[xp.arange(where.shape[0])]
    return reshape(_replaced(flatten(x), 0, where, values), x.shape)


@rule("take_along_dim")
def take_along(x: Array, where: Array, dim: int | None = None) -> Array:
    return flatten(x)[flatten(where)] if dim is None else xp.take_along_axis(x, where, axis=dim)


@rule("segment_reduce")
def segment_reduce(
    x: Array,
    kind: str,
    lengths: Array | None = None,
    offsets: Array | None = None,
    axis: int = 0,
    initial: float | None = None,
    **_: Any,
) -> Array:
    ends = offsets if lengths is None else xp.cumulative_sum(lengths, axis=0, include_initial=True)
    if ends is None or ends.ndim != 1 or axis != 0:
        raise UnsupportedError("its segments must lie along the first axis")
    count = ends.shape[0] - 1 if lengths is None else lengths.shape[0]
    rows = xp.searchsorted(ends, xp.arange(x.shape[0]), side="right") - 1
    # Rows before the first segment or after the last go to one more, which is dropped.
    rows = xp.where(rows < 0, count, rows)
    neutral = {"max": -xp.inf, "min": xp.inf, "prod": 1}.get(kind, 0)
    start = xp.full(
        (count + 1, *x.shape[1:]), neutral if initial is None else initial, dtype=x.dtype
    )
    combine = {"max": "amax", "min": "amin", "mean": "sum"}.get(kind, kind)
    found = _combined_rows(start, rows, x, combine, True)[:count]
    if kind != "mean":
        return found
    sizes = reshape(xp.diff(ends), (count, *[1] * (x.ndim - 1)))
    return xp.where((sizes == 0) & (initial is None), xp.nan, found / xp.maximum(sizes, 1))
