"""Routes the xp_* helpers of DeePMD-kit's portable models (deepmd.dpmodel) to xp's kernels.

Without it they work on xp arrays too, but some loop over the elements in Python.
"""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import xp_kokkos as xp
from xp_kokkos import Array


def _on_a_copy(update: Callable[..., Array]) -> Callable[..., Array]:
    """DeePMD-kit uses what these return, and under a tape the original may be a saved value."""
    return lambda x, indices, values: update(xp.asarray(x, copy=True), indices, values)


_KERNELS: dict[str, Callable[..., Array]] = {
    "xp_add_at": _on_a_copy(xp.add_at),
    "xp_maximum_at": _on_a_copy(xp.maximum_at),
    "xp_setitem_at": lambda x, mask, values: xp.setitem_at(xp.asarray(x, copy=True), mask, values),
    "xp_scatter_sum": xp.scatter_sum,
    "xp_bincount": lambda x, weights=None, minlength=0: xp.bincount(
        x, weights, minlength=minlength
    ),
    "xp_sigmoid": xp.sigmoid,
    "xp_swapaxes": lambda a, axis1, axis2: xp.swapaxes(a, axis1, axis2),
    "xp_take_first_n": lambda arr, dim, n: xp.take_first_n(arr, dim, min(n, arr.shape[dim])),
}


def _routed(original: Callable[..., Any], kernel: Callable[..., Array]) -> Callable[..., Any]:
    @functools.wraps(original)
    def helper(*arguments: Any, **keywords: Any) -> Any:
        is_ours = any(isinstance(value, Array) for value in (*arguments, *keywords.values()))
        return (kernel if is_ours else original)(*arguments, **keywords)

    helper.__dict__["routes_to_xp"] = True
    return helper


def install() -> None:
    """Call it before or after importing DeePMD-kit. Other libraries' arrays are unaffected."""
    helpers = importlib.import_module("deepmd.dpmodel.array_api")
    for name, kernel in _KERNELS.items():
        original = getattr(helpers, name, None)
        if original is None or hasattr(original, "routes_to_xp"):
            continue
        helper = _routed(original, kernel)
        # Each module that has imported the helper by name holds a reference of its own.
        for module_name, module in list(sys.modules.items()):
            if module_name.startswith("deepmd.") and vars(module).get(name) is original:
                setattr(module, name, helper)
