"""The ways to split an operator that has no rule into others."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, get_decompositions
from torch.utils._pytree import tree_leaves

from xp_kokkos._torch.refusals import UnsupportedError

# PyTorch's core set leaves these whole.
_ALSO_SPLIT = "aminmax dist native_layer_norm reflection_pad1d replication_pad1d"


@functools.cache
def _decompositions() -> dict[Any, Callable[..., Any]]:
    others = get_decompositions([getattr(torch.ops.aten, name) for name in _ALSO_SPLIT.split()])
    return {**others, **core_aten_decompositions()}


def outputs_of(operator: Any) -> list[str]:
    """Names the arguments, such as `out`, that only receive the results."""
    return [each.name for each in operator._schema.arguments if each.is_out]


def _copied_to_outputs(operator: Any, *arguments: Any, **keywords: Any) -> Any:
    targets = [keywords.pop(name) for name in outputs_of(operator)]
    results = tree_leaves(operator.overloadpacket(*arguments, **keywords))
    for target, result in zip(targets, results, strict=True):
        if target.shape != result.shape:
            raise UnsupportedError("its output must already have the shape of its result")
        target.copy_(result)
    return targets[0] if len(targets) == 1 else tuple(targets)


def forms_of(operator: Any) -> Iterator[Callable[..., Any]]:
    """A form takes the operator's arguments, and may return NotImplemented."""
    name = operator.overloadpacket.__name__
    yield operator.decompose
    if operator.namespace != "aten":
        return
    if outputs_of(operator):
        yield functools.partial(_copied_to_outputs, operator)
    elif operator in _decompositions() and not operator._schema.is_mutable:
        yield _decompositions()[operator]
    elif torch.Tag.inplace_view not in operator.tags and (
        name.endswith("_") and hasattr(torch.ops.aten, name[:-1])
    ):
        functional = getattr(torch.ops.aten, name[:-1])
        yield lambda x, *rest, **options: x.copy_(functional(x, *rest, **options))
