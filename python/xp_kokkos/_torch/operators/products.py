"""Products of matrices and vectors, and the other linear algebra."""

from collections.abc import Sequence
from typing import Any

import torch

import xp_kokkos as xp
from xp_kokkos import Array
from xp_kokkos._torch.operators.elementwise import scaled
from xp_kokkos._torch.refusals import UnsupportedError
from xp_kokkos._torch.sizes import same_formula
from xp_kokkos._torch.table import Operands, add_rule, rule

CAST = Operands.CAST

add_rule(CAST, "matmul mm bmm mv dot _sparse_mm.default", xp.matmul)
add_rule(CAST, "linalg_cross", lambda a, b, dim=-1: xp.linalg.cross(a, b, axis=dim))
add_rule(CAST, "linalg_det", xp.linalg.det)
add_rule(CAST, "linalg_inv", xp.linalg.inv)
add_rule(CAST, "trace", xp.linalg.trace)


@rule("addmm baddbmm addmv", CAST)
def add_product(x: Array, a: Array, b: Array, beta: Any = 1, alpha: Any = 1) -> Any:
    product = scaled(a @ b, alpha)
    return product if same_formula(beta, 0) else scaled(x, beta) + product


@rule("linear", CAST)
def linear(x: Array, weight: Array, bias: Array | None = None) -> Array:
    product = x @ (weight.mT if weight.ndim == 2 else weight)
    return product if bias is None else product + bias


@rule("bilinear", CAST)
def bilinear(a: Array, b: Array, weight: Array, bias: Array | None = None) -> Array:
    product = xp.einsum("...i,oij,...j->...o", a, weight, b)
    return product if bias is None else product + bias


@rule("einsum")
def einsum(equation: str, operands: Sequence[Array], path: Any = None) -> Array:
    return xp.einsum(equation, *operands)


@rule("tensordot", CAST)
def tensordot(a: Array, b: Array, of_a: Sequence[int], of_b: Sequence[int]) -> Array:
    left, right = list("abcdefgh"[: a.ndim]), list("ijklmnop"[: b.ndim])
    for in_a, in_b in zip(of_a, of_b, strict=True):
        right[in_b] = left[in_a]
    return xp.einsum(f"{''.join(left)},{''.join(right)}", a, b)


@rule("linalg_solve", CAST)
def solve(a: Array, b: Array, left: bool = True) -> Array:
    if not left:
        return solve(a.mT, b.mT).mT
    are_vectors = b.ndim == a.ndim - 1 and same_formula(b.shape, a.shape[:-1])
    return xp.linalg.solve(a, b[..., None])[..., 0] if are_vectors else xp.linalg.solve(a, b)


@rule("cdist", CAST)
def distances(a: Array, b: Array, order: float = 2, _mode: Any = None) -> Array:
    return xp.linalg.vector_norm(a[..., :, None, :] - b[..., None, :, :], axis=-1, ord=order)


def _like_attention(query: Any, key: Any, value: Any, *_: Any, **options: Any) -> Any:
    """PyTorch's own kernels give their result the layout of the queries."""
    if options.get("enable_gqa"):
        raise UnsupportedError("its keys must have as many heads as its queries")
    like = query @ key.mT @ value
    return torch.empty_like(query) if same_formula(like.shape, query.shape) else like


@rule("scaled_dot_product_attention", stand_in=_like_attention)
def attention(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None = None,
    dropout: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
) -> Array:
    if dropout > 0:
        raise UnsupportedError("it draws random numbers; is the model in eval() mode?")
    logits = query @ key.mT * (query.shape[-1] ** -0.5 if scale is None else scale)
    if is_causal:
        mask = xp.arange(logits.shape[-2])[:, None] >= xp.arange(logits.shape[-1])
    if mask is None:
        return xp.softmax(logits, axis=-1) @ value
    logits = xp.where(mask, logits, -xp.inf) if mask.dtype == xp.bool else logits + mask
    # A query that may attend to nothing gets zeros.
    is_shut = xp.all(logits == -xp.inf, axis=-1, keepdims=True)
    return xp.where(is_shut, 0, xp.softmax(xp.where(is_shut, 0, logits), axis=-1)) @ value
