"""Has PyTorch find the dtype, shape and layout of each result, as a tensor without elements."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.utils._pytree import tree_map, tree_map_only

from xp_kokkos._torch.sizes import Sizes, Trust, same_formula


def _without_elements(tensor: Any) -> Any:
    if isinstance(tensor, FakeTensor):
        return tensor
    if tensor.layout != torch.strided:
        return torch.empty(tensor.shape, dtype=tensor.dtype)
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype)


def any_length(tensor: Any) -> Any:
    """Returns an extent for a result whose length only xp can tell."""
    return tensor.fake_mode.shape_env.new_length()


class Outlines:
    def __init__(self, sizes: Sizes) -> None:
        self._sizes = sizes
        self._mode = FakeTensorMode(shape_env=sizes, allow_non_fake_inputs=True)

    @contextmanager
    def _outlining(self) -> Iterator[None]:
        with self._sizes.trusting(Trust.ANYTHING), enable_python_dispatcher(), self._mode:
            yield

    def new(self, shape: Sequence[Any], dtype: Any) -> Any:
        """Takes xp's extents."""
        with self._outlining():
            return torch.empty(list(map(self._sizes.in_torch, shape)), dtype=dtype, device="cpu")

    def of_call(self, function: Any, *operands: Any) -> tuple[Any, Any]:
        """Takes arguments and keywords. Returns the result, and what stood for the first."""
        try:
            with self._outlining():
                arguments, keywords = tree_map_only(torch.Tensor, _without_elements, operands)
                has_own = arguments and isinstance(arguments[0], torch.Tensor)
                return function(*arguments, **keywords), arguments[0] if has_own else None
        except RuntimeError:
            if getattr(function, "is_view", True) or torch.Tag.inplace_view in function.tags:
                raise
        # Some operators take only plain sizes. Their results get the symbolic ones from xp.
        arguments, keywords = tree_map(self._example_of, operands)
        return function(*arguments, **keywords), None

    def _example_of(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return self._sizes.example_of(value)
        shape = list(map(self._sizes.example_of, value.shape))
        return torch.empty(shape, dtype=value.dtype, device="meta")

    def matched(self, tensor: Any, shape: Sequence[Any], is_view: bool) -> Any:
        """Gives a result xp's shape. PyTorch's may hold only for the example, as for x[:100]."""
        agreed = [self._sizes.agreed(*each) for each in zip(tensor.shape, shape, strict=True)]
        is_right = all(same_formula(a, b) for a, b in zip(agreed, tensor.shape, strict=True))
        if is_right and isinstance(tensor, FakeTensor):
            return tensor
        with self._outlining():
            if is_view and not tensor.is_contiguous():
                return torch.empty_strided(agreed, tensor.stride(), dtype=tensor.dtype)
            return torch.empty(agreed, dtype=tensor.dtype, device="cpu")
