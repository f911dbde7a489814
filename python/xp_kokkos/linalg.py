"""The part of the standard's linalg extension that potentials need."""

from xp_kokkos._core import Array, matmul, matrix_transpose, tensordot, vecdot
from xp_kokkos._core._linalg import cross, det, diagonal, inv, outer, solve, trace, vector_norm

__all__ = [
    "cross",
    "det",
    "diagonal",
    "inv",
    "matmul",
    "matrix_transpose",
    "norm",
    "outer",
    "solve",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]


def norm(
    x: Array, ord: float | None = None, axis: int | None = None, keepdims: bool = False
) -> Array:
    """NumPy's older name for vector_norm, which DeePMD-kit uses. It computes no matrix norms."""
    if not isinstance(axis, int) and (axis is not None or (ord is not None and x.ndim > 1)):
        raise ValueError("norm has no matrix norms: give one axis, or call vector_norm")
    return vector_norm(x, axis=axis, keepdims=keepdims, ord=2 if ord is None else ord)
