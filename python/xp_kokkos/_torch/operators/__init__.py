"""The rules of the table, with a module for each family of operators."""

from typing import Any

from xp_kokkos._torch.decompositions import outputs_of
from xp_kokkos._torch.operators import (  # noqa: F401
    creation,
    elementwise,
    indexing,
    products,
    reductions,
    shapes,
)
from xp_kokkos._torch.table import TABLE, Rule


def rule_for(operator: Any) -> Rule | None:
    if operator.namespace != "aten" or outputs_of(operator):
        return None
    name, overload = operator.__name__.split(".")
    name = name if name.endswith("__") else name.removesuffix("_")
    return TABLE.get(f"{name}.{overload}") or TABLE.get(name)
