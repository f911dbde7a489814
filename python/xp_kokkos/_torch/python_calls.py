"""Handles the calls of a model that never reach PyTorch's dispatcher."""

import builtins
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from xp_kokkos._torch.refusals import is_in_model
from xp_kokkos._torch.sizes import SYMBOLIC
from xp_kokkos._torch.values import Values

_REACH_THE_ELEMENTS = {
    **{
        getattr(torch.Tensor, name): f"{name}()"
        for name in ("tolist", "numpy", "__array__", "__dlpack__", "data_ptr", "apply_")
    },
    torch.Tensor.data.__set__: "an assignment to .data",
}
_TAKE_NUMBERS = {torch.tensor, torch.as_tensor, torch.asarray, torch.Tensor.new_tensor}


@contextmanager
def symbolic_len() -> Iterator[None]:
    """Python's own `len` would turn a tensor's size into a number."""
    plain_len = builtins.len

    def length(value: Any, /) -> Any:
        is_tensor = issubclass(type(value), torch.Tensor) and value.ndim > 0
        return value.shape[0] if is_tensor else plain_len(value)

    with patch.object(builtins, "len", length):
        yield


@contextmanager
def refusing_hashes(refuse: Callable[[str], NoReturn]) -> Iterator[None]:
    """A model could catch the TypeError that PyTorch raises for a size as a dictionary's key."""
    plain_hash = torch.SymInt.__hash__

    def hashed(size: Any) -> Any:
        if is_in_model(sys._getframe(1)):
            refuse("a size is unhashable, since a key would freeze it")
        return plain_hash(size)

    with patch.object(torch.SymInt, "__hash__", hashed):
        yield


def example_of(number: Any) -> Any:
    """Replaces a size by a plain number that PyTorch promotes in the same way."""
    return {torch.SymInt: 0, torch.SymFloat: 0.0}.get(type(number), number)


def in_custom_function() -> bool:
    """An autograd.Function's forward pass turns forward-mode gradients off; no_grad does not."""
    return not (torch._C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled())


def _stacked(numbers: Any, dtype: Any) -> Any:
    if isinstance(numbers, list | tuple):
        return torch.stack([_stacked(each, dtype) for each in numbers])
    return torch.full((), numbers, dtype=dtype)


def _one_hot(tensor: Any, num_classes: Any = -1) -> Any:
    if not isinstance(num_classes, torch.SymInt):
        return torch.nn.functional.one_hot(tensor, num_classes)
    classes = torch.arange(num_classes)
    # The gather refuses a class that is out of range, as PyTorch does.
    return (classes.index_select(0, tensor.flatten()).view(*tensor.shape, 1) == classes).long()


class PythonCalls(TorchFunctionMode):
    def __init__(self, values: Values, refuse: Callable[[str], NoReturn]) -> None:
        super().__init__()
        self._values, self._refuse = values, refuse
        self._caller_has_gradients = True

    def stops_gradients(self) -> bool:
        """The forward pass of an autograd.Function runs without gradients, but has its caller's."""
        return not (
            torch.is_grad_enabled() or (self._caller_has_gradients and in_custom_function())
        )

    def __torch_function__(
        self, function: Any, _: Any, arguments: tuple[Any, ...] = (), keywords: Any = None
    ) -> Any:
        keywords = keywords or {}
        if function is torch._C._set_grad_enabled and not in_custom_function():
            self._caller_has_gradients = arguments[0]
        if function in _REACH_THE_ELEMENTS and not all(map(self._values.is_constant, arguments)):
            self._refuse(f"{_REACH_THE_ELEMENTS[function]} would freeze the values of a tensor")
        if function in _TAKE_NUMBERS and arguments:
            return self._from_numbers(function, arguments, keywords)
        if function is torch.nn.functional.one_hot:
            return _one_hot(*arguments, **keywords)
        if function is torch.Tensor.__getitem__:
            return self._subscripted(*arguments)
        return function(*arguments, **keywords)

    def _from_numbers(self, function: Any, arguments: tuple[Any, ...], keywords: Any) -> Any:
        numbers = arguments[-1]
        leaves = [] if isinstance(numbers, torch.Tensor) else tree_leaves(numbers)
        if not all(map(self._values.is_constant, leaves)):
            self._refuse(f"{function.__name__}() would freeze the values in its list; stack them")
        if not any(isinstance(each, SYMBOLIC) for each in leaves):
            return function(*arguments, **keywords)
        return _stacked(numbers, function(*tree_map(example_of, arguments), **keywords).dtype)

    def _subscripted(self, tensor: Any, subscripts: Any) -> Any:
        """PyTorch would freeze a size, or a tensor of rank 0, that is the first subscript."""
        first, *rest = subscripts if isinstance(subscripts, tuple) and subscripts else [subscripts]
        if isinstance(first, torch.SymInt):
            return tensor.select(0, first)[tuple(rest)]
        if not self._values.is_constant(first) and first.ndim == 0 and first.dtype == torch.int64:
            return tensor[first[None]][0][tuple(rest)]
        return tensor[subscripts]
