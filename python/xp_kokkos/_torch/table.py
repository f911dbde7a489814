"""The one table from PyTorch's operators to xp's calls. The modules in `operators` fill it.

A key is an operator's name, which stands for all its overloads and its in-place form, or else
`name.overload`. A rule takes the operator's arguments, with xp's arrays for the tensors. The tracer
casts what it returns to PyTorch's dtype.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

import torch

import xp_kokkos as xp
from xp_kokkos._torch.python_calls import example_of
from xp_kokkos._torch.values import as_array, xp_dtype

Function = TypeVar("Function", bound=Callable[..., Any])


class Operands(Enum):
    """Says how a rule gets its operands, since PyTorch and xp promote dtypes differently."""

    AS_GIVEN = auto()
    # The result's dtype comes before them.
    AFTER_DTYPE = auto()
    # A flag for each axis of the third operand comes first: whether its extent is 1 or its
    # stride 0.
    AFTER_REPEATS = auto()
    # The first, and each positional array or size, is an array of the result's dtype.
    CAST = auto()
    # Both are arrays of the dtype that PyTorch compares them in.
    COMPARED = auto()


def _example(value: Any) -> Any:
    """Only an operand's dtype, and whether it has axes, count for promotion."""
    if isinstance(value, torch.Tensor):
        return torch.empty((0,) * min(value.ndim, 1), dtype=value.dtype)
    return example_of(value)


@dataclass(frozen=True)
class Rule:
    function: Callable[..., Any]
    operands: Operands
    # Where PyTorch cannot find the shape of a result without elements, this gives a tensor like it.
    stand_in: Callable[..., Any] | None = None

    def bound(self, arguments: tuple[Any, ...], result: Any) -> Callable[..., Any]:
        """Returns the function of xp's operands, for a call that PyTorch has made on these."""
        dtype = xp_dtype(result.dtype)
        if self.operands == Operands.AFTER_DTYPE:
            return functools.partial(self.function, dtype)
        if self.operands == Operands.AFTER_REPEATS:
            steps = zip(arguments[2].shape, arguments[2].stride(), strict=True)
            repeats = [str(extent) == "1" or str(stride) == "0" for extent, stride in steps]
            return functools.partial(self.function, repeats)
        if self.operands == Operands.COMPARED:
            common = xp_dtype(torch.result_type(*map(_example, arguments)))
            return lambda *given: self.function(*(as_array(each, common) for each in given))
        if self.operands == Operands.CAST:
            return lambda first, *rest, **options: self.function(
                as_array(first, dtype),
                *(as_array(x, dtype) if isinstance(x, xp.Array | xp.Size) else x for x in rest),
                **options,
            )
        return self.function


TABLE: dict[str, Rule] = {}


def add_rule(
    operands: Operands, names: str, function: Function, stand_in: Callable[..., Any] | None = None
) -> Function:
    TABLE.update(dict.fromkeys(names.split(), Rule(function, operands, stand_in)))
    return function


def rule(
    names: str, operands: Operands = Operands.AS_GIVEN, stand_in: Callable[..., Any] | None = None
) -> Callable[[Function], Function]:
    return functools.partial(add_rule, operands, names, stand_in=stand_in)
