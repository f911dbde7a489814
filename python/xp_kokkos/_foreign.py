"""How NumPy's and PyTorch's operators treat an xp array on their right.

`a + x` is left to xp, which keeps the gradient. `a += x` must write into `a`. Were it left to xp
too, Python would bind the name to a new array, and every other reference to `a` would miss the sum.

Neither library says which expression it is serving: NumPy hands over `a + x` as `numpy.add(a, x)`,
and PyTorch hands over `a += x` as `a + x`. The instruction that the caller is executing does.
"""

import dis
import functools
import os
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from xp_kokkos._core import Array, asarray

# The method of the right operand that stands in for each of NumPy's operators.
_REFLECTED = {
    "add": "__radd__",
    "subtract": "__rsub__",
    "multiply": "__rmul__",
    "divide": "__rtruediv__",
    "true_divide": "__rtruediv__",
    "floor_divide": "__rfloordiv__",
    "remainder": "__rmod__",
    "power": "__rpow__",
    "matmul": "__rmatmul__",
    "bitwise_and": "__rand__",
    "bitwise_or": "__ror__",
    "bitwise_xor": "__rxor__",
    "left_shift": "__rlshift__",
    "right_shift": "__rrshift__",
    "equal": "__eq__",
    "not_equal": "__ne__",
    "less": "__gt__",
    "less_equal": "__ge__",
    "greater": "__lt__",
    "greater_equal": "__le__",
}


def _is_at_an_operator(frame: FrameType | None) -> bool:
    if frame is None:
        return False
    name = dis.opname[frame.f_code.co_code[frame.f_lasti]]
    return name.startswith(("BINARY_", "INPLACE_", "COMPARE_OP"))


@functools.lru_cache
def _offsets_of_updates(code: CodeType) -> frozenset[int]:
    return frozenset(
        step.offset
        for step in dis.get_instructions(code)
        if step.opname.startswith("INPLACE_")
        or (step.opname == "BINARY_OP" and step.argrepr.endswith("="))
    )


def _is_at_an_update(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_lasti in _offsets_of_updates(frame.f_code)


def _array_ufunc(self: Array, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
    numpy = sys.modules["numpy"]
    if (
        method == "__call__"
        and not options
        and ufunc.__name__ in _REFLECTED
        and isinstance(inputs[0], numpy.ndarray | numpy.generic)
        # A call such as `operator.add(a, x)` shows no operator, but must not lose a gradient.
        and (_is_at_an_operator(sys._getframe().f_back) or self.requires_grad)
    ):
        result = getattr(self, _REFLECTED[ufunc.__name__])(inputs[0])
        if result is not NotImplemented:
            return result

    # Everything else is NumPy's own work, on the same memory.
    def shared(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(shared, value))
        return numpy.asarray(value) if isinstance(value, Array) else value

    return getattr(ufunc, method)(
        *shared(inputs), **{name: shared(value) for name, value in options.items()}
    )


def _updating_tensors(reflected: Callable[[Array, Any], Any], name: str) -> Any:
    update = name.replace("__r", "__i", 1)

    @functools.wraps(reflected)
    def apply(self: Array, left: Any) -> Any:
        # PyTorch's own hook, __torch_function__, would stop it from taking xp's integers as sizes.
        if (
            hasattr(left, "__torch_function__")
            and hasattr(left, update)
            and _is_at_an_update(sys._getframe().f_back)
        ):
            # It gets a copy, since negative strides abort it.
            return getattr(left, update)(sys.modules["torch"].from_dlpack(asarray(self, copy=True)))
        return reflected(self, left)

    return apply


def install() -> None:
    # The stubs take their types from the compiled methods.
    if "XP_PYTHON_SIGNATURES_ONLY" in os.environ:
        return
    hooks = {
        name: _updating_tensors(getattr(Array, name), name)
        for name in _REFLECTED.values()
        if name.startswith("__r")
    }
    for name, hook in (hooks | {"__array_ufunc__": _array_ufunc}).items():
        setattr(Array, name, hook)
