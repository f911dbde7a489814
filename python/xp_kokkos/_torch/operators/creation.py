"""New tensors, copies and casts. Those of fixed size and contents are made by PyTorch instead."""

from typing import Any

import xp_kokkos as xp
from xp_kokkos import Array
from xp_kokkos._torch.operators.indexing import within
from xp_kokkos._torch.table import Operands, add_rule, rule
from xp_kokkos._torch.values import as_array

AFTER_DTYPE = Operands.AFTER_DTYPE


@rule("full", AFTER_DTYPE)
def full(dtype: xp.DType, size: Any, value: Any = 0) -> Array:
    return xp.broadcast_to(as_array(value, dtype), tuple(size))


add_rule(AFTER_DTYPE, "zeros empty", full)
add_rule(AFTER_DTYPE, "ones", lambda dtype, size: full(dtype, size, 1))
add_rule(AFTER_DTYPE, "empty_strided empty_permuted", lambda dtype, size, _: full(dtype, size))
add_rule(AFTER_DTYPE, "scalar_tensor", lambda dtype, value: full(dtype, (), value))
add_rule(AFTER_DTYPE, "new_zeros new_empty", lambda dtype, _, size: full(dtype, size))
add_rule(AFTER_DTYPE, "new_ones", lambda dtype, _, size: full(dtype, size, 1))
add_rule(AFTER_DTYPE, "new_full", lambda dtype, _, size, value: full(dtype, size, value))
add_rule(AFTER_DTYPE, "zeros_like empty_like zero", lambda dtype, x: full(dtype, x.shape))
add_rule(AFTER_DTYPE, "ones_like", lambda dtype, x: full(dtype, x.shape, 1))
add_rule(AFTER_DTYPE, "full_like fill", lambda dtype, x, value: full(dtype, x.shape, value))
add_rule(AFTER_DTYPE, "copy", lambda dtype, x, source, *_: full(dtype, x.shape, source))
add_rule(AFTER_DTYPE, "arange", lambda dtype, *bounds: xp.arange(*bounds, dtype=dtype))
# xp allows for a negative count, which PyTorch refuses.
add_rule(
    AFTER_DTYPE, "arange.default", lambda dtype, n: xp.reshape(xp.arange(n, dtype=dtype), (n,))
)
add_rule(AFTER_DTYPE, "eye", lambda dtype, *extents: xp.eye(*extents, dtype=dtype))


@rule("alias clone _to_copy detach")
def unchanged(x: Array) -> Array:
    """The tracer sees to dtypes, shared memory and gradients."""
    return x


def _like_one_hot(x: Any, num_classes: int = -1) -> Any:
    if num_classes < 0:
        raise xp.StateError("without num_classes, its width would be frozen")
    return x.new_empty((*x.shape, num_classes))


@rule("one_hot", stand_in=_like_one_hot)
def one_hot(x: Array, num_classes: int) -> Array:
    return within(x, num_classes)[..., None] == xp.arange(num_classes, dtype=x.dtype)
