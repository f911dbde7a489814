"""Keeps a sparse constant apart from the weights that a model multiplies into it.

A library that orders contractions as if all tensors were dense may start with two constants, such
as Clebsch-Gordan coefficients and the weights of each channel. Their product has the coefficients
over again for every channel. A program does far less if it applies the weights first.
"""

import string
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

_aten = torch.ops.aten
_CONTRACTIONS = (_aten.einsum.default, _aten.tensordot.default)
# A constant is sparse below this density. Its product must have this many times the nonzero entries
# of both factors.
_SPARSE, _GROWTH = 0.1, 8
_HIGHEST_RANK = 8


@dataclass
class _Term:
    tensor: Any
    labels: str


def _as_pair(operator: Any, arguments: tuple[Any, ...]) -> tuple[_Term, _Term, str] | None:
    """Returns the two operands and the result's labels, for a contraction that names each axis."""
    if operator is _aten.tensordot.default:
        a, b, of_a, of_b = arguments
        left, right = string.ascii_lowercase[: a.ndim], list(string.ascii_uppercase[: b.ndim])
        for in_a, in_b in zip(of_a, of_b, strict=True):
            right[in_b] = left[in_a]
        both = left + "".join(right)
        return _Term(a, left), _Term(b, both[a.ndim :]), _once_in(both)
    inputs, arrow, output = arguments[0].replace(" ", "").partition("->")
    if not arrow or "." in inputs or len(arguments[1]) != 2:
        return None
    first, second = map(_Term, arguments[1], inputs.split(","))
    return first, second, output


def _once_in(labels: str) -> str:
    return "".join(label for label in labels if labels.count(label) == 1)


def _contracted(a: _Term, b: _Term, labels: str) -> _Term:
    return _Term(torch.einsum(f"{a.labels},{b.labels}->{labels}", a.tensor, b.tensor), labels)


class SparseFactors:
    def __init__(self, is_constant: Callable[[Any], bool]) -> None:
        self._is_constant = is_constant
        # Each entry has a copy of the product, and then its sparse and dense factors.
        self._products: dict[int, tuple[_Term, _Term, _Term]] = {}

    def note(self, operator: Any, arguments: tuple[Any, ...], result: Any) -> None:
        """Hears of each operator that PyTorch has applied to constants."""
        pair = _as_pair(operator, arguments) if operator in _CONTRACTIONS else None
        if pair is None:
            return
        entries = {id(each): int(each.tensor.count_nonzero()) for each in pair[:2]}
        sparse, dense = sorted(pair[:2], key=lambda x: entries[id(x)] / max(x.tensor.numel(), 1))
        is_sparse = entries[id(sparse)] < _SPARSE * sparse.tensor.numel()
        if is_sparse and int(result.count_nonzero()) > _GROWTH * sum(entries.values()):
            terms = (_Term(result, pair[2]), sparse, dense)
            product, sparse, dense = (_Term(each.tensor.clone(), each.labels) for each in terms)
            self._products[id(result)] = product, sparse, dense

    def reordered(self, operator: Any, arguments: tuple[Any, ...]) -> Callable[[], Any] | None:
        """Returns what to call in place of a contraction with such a product."""
        pair = _as_pair(operator, arguments) if operator in _CONTRACTIONS else None
        if pair is None:
            return None
        for constant, other in (pair[:2], pair[1::-1]):
            known = self._products.get(id(constant.tensor))
            # The model may have written into the product since, or another tensor may have its id.
            is_constant = self._is_constant(constant.tensor)
            if known and is_constant and torch.equal(known[0].tensor, constant.tensor):
                return self._weights_first(other, constant.labels, pair[2], *known)
        return None

    @staticmethod
    def _weights_first(
        other: _Term, labels: str, output: str, product: _Term, *factors: _Term
    ) -> Callable[[], Any] | None:
        spare = sorted(set(string.ascii_letters) - set(other.labels + labels))
        names = dict(zip(dict.fromkeys(factors[0].labels + factors[1].labels), spare, strict=False))
        names |= dict(zip(product.labels, labels, strict=True))
        sparse, dense = (
            _Term(each.tensor, "".join(map(names.__getitem__, each.labels))) for each in factors
        )
        needed = sparse.labels + output
        kept = "".join(
            each for each in dict.fromkeys(other.labels + dense.labels) if each in needed
        )
        # Unless the weights are summed with the other operand, they would only make it wider.
        if len(kept) > _HIGHEST_RANK or set(other.labels) & set(dense.labels) <= set(kept):
            return None
        return lambda: _contracted(_contracted(other, dense, kept), sparse, output).tensor
