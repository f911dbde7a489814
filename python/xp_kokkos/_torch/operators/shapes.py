"""Views, and the operators that join, split, repeat and pad."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import xp_kokkos as xp
from xp_kokkos import Array
from xp_kokkos._torch.refusals import UnsupportedError
from xp_kokkos._torch.sizes import same_formula
from xp_kokkos._torch.table import Operands, add_rule, rule
from xp_kokkos._torch.values import as_array, cast, copy_of

AS_GIVEN, AFTER_DTYPE = Operands.AS_GIVEN, Operands.AFTER_DTYPE
# PyTorch writes this for a slice that has no end.
_ENDLESS = 2**63 - 1
_MOST_PARTS = 65


def along(x: Array, dim: int, subscript: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * (dim % x.ndim), subscript)


@rule("view.default _unsafe_view reshape")
def reshape(x: Array, size: Sequence[Any]) -> Array:
    return xp.reshape(x, tuple(size))


@rule("flatten.using_ints")
def flatten(x: Array, start_dim: int = 0, end_dim: int = -1) -> Array:
    first, end = start_dim % max(x.ndim, 1), end_dim % max(x.ndim, 1) + 1
    return reshape(x, (*x.shape[:first], math.prod(x.shape[first:end]), *x.shape[end:]))


@rule("expand")
def expand(x: Array, size: Sequence[Any]) -> Array:
    own = (1,) * (len(size) - x.ndim) + x.shape
    return xp.broadcast_to(
        x, tuple(old if same_formula(new, -1) else new for old, new in zip(own, size, strict=True))
    )


@rule("squeeze")
def squeeze(x: Array, dim: int | Sequence[int] | None = None) -> Array:
    """A symbolic axis stays, even for the structure in which it is 1."""
    dims = range(x.ndim) if dim is None else [dim] if isinstance(dim, int) else dim
    return xp.squeeze(x, axis=tuple(k for k in dims if x.ndim > 0 and same_formula(x.shape[k], 1)))


add_rule(AS_GIVEN, "unsqueeze", lambda x, dim: xp.expand_dims(x, axis=dim))
add_rule(AS_GIVEN, "permute", lambda x, dims: xp.permute_dims(x, tuple(dims)))
add_rule(AS_GIVEN, "transpose", lambda x, a, b: xp.swapaxes(x, a, b) if x.ndim > 0 else x)
add_rule(AS_GIVEN, "t", lambda x: x.mT if x.ndim == 2 else x)
add_rule(AS_GIVEN, "flip", lambda x, dims: xp.flip(x, axis=tuple(dims)))
add_rule(AS_GIVEN, "tril", lambda x, diagonal=0: xp.tril(x, k=diagonal))
add_rule(AS_GIVEN, "triu", lambda x, diagonal=0: xp.triu(x, k=diagonal))


@rule("roll")
def roll(x: Array, shifts: Sequence[int], dims: Sequence[int] = ()) -> Array:
    return xp.roll(x, tuple(shifts), axis=tuple(dims)) if dims else xp.roll(x, shifts[0])


@rule("select")
def select(x: Array, dim: int, index: Any) -> Array:
    return x[along(x, dim, index)]


@rule("slice")
def sliced(x: Array, dim: int = 0, start: Any = None, end: Any = None, step: int = 1) -> Array:
    """PyTorch takes a slice for each colon in a subscript. Its gradient would not stream."""
    start = None if same_formula(start, 0) else start
    end = None if same_formula(end, _ENDLESS) or same_formula(end, x.shape[dim]) else end
    is_whole = start is None and end is None and same_formula(step, 1)
    return x if is_whole else x[along(x, dim, slice(start, end, step))]


def whole_part(x: Array, dim: int, start: Any, length: Any) -> Array:
    """A slice shrinks to fit a short axis, where PyTorch refuses a part of a given length."""
    part, shape = sliced(x, dim, start, start + length), list(x.shape)
    shape[dim] = length
    return part if same_formula(part.shape[dim], length) else xp.reshape(part, tuple(shape))


@rule("diagonal")
def diagonal(x: Array, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Array:
    return xp.linalg.diagonal(xp.moveaxis(x, (dim1, dim2), (-2, -1)), offset=offset)


def _with_part_replaced(view: Any) -> Any:
    def replaced(x: Array, source: Array, *where: Any) -> Array:
        whole = copy_of(x)
        view(whole, *where)[...] = cast(source, x.dtype)
        return whole

    return replaced


add_rule(AS_GIVEN, "select_scatter", _with_part_replaced(select))
add_rule(AS_GIVEN, "slice_scatter", _with_part_replaced(sliced))
add_rule(AS_GIVEN, "diagonal_scatter", _with_part_replaced(diagonal))


@rule("split_with_sizes")
def split_with_sizes(x: Array, sizes: Sequence[Any], dim: int = 0) -> list[Array]:
    starts = itertools.accumulate(sizes, initial=0)
    return [whole_part(x, dim, start, size) for start, size in zip(starts, sizes, strict=False)]


@rule("split.Tensor unsafe_split")
def split(x: Array, size: Any, dim: int = 0) -> list[Array]:
    """A symbolic axis must be a fixed multiple of the size, as where two halves are split."""
    extent = x.shape[dim]
    if isinstance(extent, int):
        count = max(-(-extent // size), 1)
    else:
        count = next((k for k in range(1, _MOST_PARTS) if same_formula(k * size, extent)), 0)
    if not count:
        raise xp.StateError("the number of its parts would freeze a size")
    return [sliced(x, dim, k * size, (k + 1) * size) for k in range(count)]


@rule("chunk unsafe_chunk")
def chunk(x: Array, count: int, dim: int = 0) -> list[Array]:
    return split(x, (x.shape[dim] + count - 1) // count, dim)


def _fixed_range(extent: Any) -> range:
    if not isinstance(extent, int):
        raise xp.StateError("a loop over atoms or edges would freeze their number")
    return range(extent)


@rule("unbind", stand_in=lambda x, dim=0: [x.select(dim, k) for k in _fixed_range(x.shape[dim])])
def unbind(x: Array, dim: int = 0) -> Any:
    return xp.unstack(x, axis=dim)


@rule("cat", AFTER_DTYPE)
def concatenate(dtype: xp.DType, parts: Sequence[Array], dim: int = 0) -> Array:
    # PyTorch passes over an empty vector, whatever the rank of the others.
    rank = max(part.ndim for part in parts)
    return xp.concat([cast(part, dtype) for part in parts if part.ndim == rank], axis=dim)


@rule("stack", AFTER_DTYPE)
def stack(dtype: xp.DType, parts: Sequence[Array], dim: int = 0) -> Array:
    return xp.stack([cast(part, dtype) for part in parts], axis=dim)


@rule("repeat")
def repeat(x: Array, repeats: Sequence[Any]) -> Array:
    x = reshape(x, (1,) * (len(repeats) - x.ndim) + x.shape)
    for axis, count in enumerate(repeats):
        if not same_formula(count, 1):
            before, after = x.shape[:axis], x.shape[axis + 1 :]
            copies = expand(xp.expand_dims(x, axis=axis), (*before, count, -1, *after))
            x = reshape(copies, (*before, count * x.shape[axis], *after))
    return x


@rule("repeat_interleave.self_int repeat_interleave.self_Tensor")
def repeat_each(x: Array, repeats: Any, dim: int | None = None, output_size: Any = None) -> Array:
    if dim is None:
        x, dim = flatten(x), 0
    dim %= x.ndim
    before, after = x.shape[:dim], x.shape[dim + 1 :]
    if isinstance(repeats, Array):
        repeated = xp.repeat(x, repeats, axis=dim)
        return (
            repeated if output_size is None else reshape(repeated, (*before, output_size, *after))
        )
    copies = expand(xp.expand_dims(x, axis=dim + 1), (*before, -1, repeats, *after))
    return reshape(copies, (*before, x.shape[dim] * repeats, *after))


@rule("repeat_interleave.Tensor")
def repeat_positions(repeats: Array, output_size: Any = None) -> Array:
    return repeat_each(xp.arange(repeats.shape[0]), repeats, 0, output_size)


@rule("constant_pad_nd")
def pad(x: Array, widths: Sequence[Any], value: Any = 0) -> Array:
    if not all(isinstance(width, int) for width in widths):
        raise UnsupportedError("its widths must be fixed numbers")
    for place, (front, back) in enumerate(zip(widths[::2], widths[1::2], strict=True)):
        axis = x.ndim - 1 - place
        kept = whole_part(x, axis, max(-front, 0), x.shape[axis] + min(front, 0) + min(back, 0))
        first, last = (
            expand(as_array(value, x.dtype), (*x.shape[:axis], max(width, 0), *x.shape[axis + 1 :]))
            for width in (front, back)
        )
        x = xp.concat([first] * (front > 0) + [kept] + [last] * (back > 0), axis=axis)
    return x


@rule("fill_diagonal")
def fill_diagonal(x: Array, value: Any, wraps: bool = False) -> Array:
    if x.ndim != 2 or wraps:
        raise UnsupportedError("it must fill the one diagonal of a matrix")
    return xp.where(xp.eye(*x.shape, dtype=xp.bool), as_array(value, x.dtype), x)
