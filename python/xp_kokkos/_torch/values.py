"""What xp knows of each tensor of a trace.

PyTorch and xp do not always agree on whether a reshape shares memory. So no xp array is written
here: a write makes a new array for the whole storage, and each view is taken from that again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch.utils.weak import WeakIdKeyDictionary

import xp_kokkos as xp
from xp_kokkos._torch.refusals import UnsupportedError

TORCH_DTYPES = {
    getattr(xp, name): getattr(torch, name)
    for name in ("bool", "uint8", "int8", "int16", "int32", "int64", "float32", "float64")
}
XP_DTYPES: dict[Any, xp.DType] = {theirs: ours for ours, theirs in TORCH_DTYPES.items()}


def xp_dtype(dtype: Any) -> xp.DType:
    if dtype not in XP_DTYPES:
        raise UnsupportedError(f"it works on {dtype}; only bool, integers, float32 and float64 do")
    return XP_DTYPES[dtype]


def cast(x: xp.Array, dtype: xp.DType) -> xp.Array:
    return xp.astype(x, dtype, copy=False)


def as_array(value: Any, dtype: xp.DType) -> xp.Array:
    if isinstance(value, float) and not xp.isdtype(dtype, "real floating"):
        value = xp.full((), value, dtype=xp.float64)
    return cast(value, dtype) if isinstance(value, xp.Array) else xp.full((), value, dtype=dtype)


def copy_of(x: xp.Array) -> xp.Array:
    return xp.asarray(x, copy=True)


def with_gradient_of(old: xp.Array, new: xp.Array) -> xp.Array:
    if not xp.isdtype(old.dtype, "real floating"):
        return new
    return xp.detach(new) + xp.where(xp.isfinite(old), old - xp.detach(old), 0)


class Value:
    """The contents of a storage, or a view of another value."""

    def read(self) -> xp.Array:
        raise NotImplementedError

    def write(self, contents: xp.Array) -> None:
        raise NotImplementedError


@dataclass
class Stored(Value):
    contents: xp.Array

    def read(self) -> xp.Array:
        return self.contents

    def write(self, contents: xp.Array) -> None:
        self.contents = contents


@dataclass
class View(Value):
    base: Value
    take: Callable[[xp.Array], xp.Array]
    # These are the base as it was when last read, and the view of that.
    seen: xp.Array
    contents: xp.Array

    def read(self) -> xp.Array:
        base = self.base.read()
        if base is not self.seen:
            self.seen, self.contents = base, self.take(base)
        return self.contents

    def write(self, contents: xp.Array) -> None:
        # Every view of a fresh row-major array shares its memory.
        whole = copy_of(self.base.read())
        self.take(whole)[...] = contents
        self.base.write(whole)


@dataclass
class Detached(Value):
    """What is written through it has a gradient here, while the base keeps the one that it had."""

    base: Value
    # These are the base as it was when last read, and what stands for it here.
    seen: xp.Array | None = None
    contents: xp.Array | None = None

    def read(self) -> xp.Array:
        base = self.base.read()
        if self.contents is None or base is not self.seen:
            self.seen, self.contents = base, xp.detach(base)
        return self.contents

    def write(self, contents: xp.Array) -> None:
        self.base.write(with_gradient_of(self.base.read(), contents))
        self.seen, self.contents = self.base.read(), contents


@dataclass
class Real(Value):
    """A tensor that has elements. They are out of date once the trace writes to its storage."""

    tensor: Any
    # This is shared by all such tensors. Each entry holds its storage, so no other takes its id.
    written: dict[int, tuple[Any, xp.Array]]

    def _positions(self) -> xp.Array:
        layout = self.tensor.shape, self.tensor.stride(), self.tensor.storage_offset()
        return xp.from_torch(torch.arange(self._count()).as_strided(*layout))

    def _count(self) -> int:
        return int(self.tensor.untyped_storage().nbytes() // self.tensor.element_size())

    def is_written(self) -> bool:
        is_strided = self.tensor.layout == torch.strided
        return (
            bool(self.written) and is_strided and id(self.tensor.untyped_storage()) in self.written
        )

    def _whole(self) -> xp.Array:
        if not self.is_written():
            return xp.from_torch(self.tensor.as_strided((self._count(),), (1,), 0))
        whole = self.written[id(self.tensor.untyped_storage())][1]
        if whole.dtype != xp_dtype(self.tensor.dtype):
            raise UnsupportedError("its operand shares memory with a tensor of another dtype")
        return whole

    def read(self) -> xp.Array:
        xp_dtype(self.tensor.dtype)
        if self.is_written():
            return self._whole()[self._positions()]
        return xp.from_torch(self.tensor.to_dense())

    def write(self, contents: xp.Array) -> None:
        whole, storage = copy_of(self._whole()), self.tensor.untyped_storage()
        whole[self._positions()] = contents
        self.written[id(storage)] = storage, whole


def _storages(values: list[Any]) -> list[Any]:
    tensors = [each for each in values if isinstance(each, torch.Tensor)]
    return [each.untyped_storage() for each in tensors if each.layout == torch.strided]


class Values:
    def __init__(self) -> None:
        # Each entry holds its tensor, so that no other takes its id.
        self._traced: dict[int, tuple[Any, Value]] = {}
        self._written: dict[int, tuple[Any, xp.Array]] = {}
        self._own = WeakIdKeyDictionary()

    def note(self, tensor: Any, value: Value) -> None:
        self._traced[id(tensor)] = tensor, value

    def note_constants(self, tensors: list[Any], operands: list[Any]) -> None:
        """Learns which storages the model has made during this call."""
        for storage in _storages(tensors):
            if not any(storage is each for each in _storages(operands)):
                self._own[storage] = True

    def write(self, tensor: Any, contents: xp.Array) -> None:
        value = base = self.of(tensor)
        while isinstance(base, View | Detached):
            base = base.base
        if isinstance(base, Real) and base.tensor.untyped_storage() not in self._own:
            raise xp.StateError("it writes to a tensor that keeps state between calls")
        value.write(contents)

    def is_written(self, tensor: Any) -> bool:
        """Says whether this is a constant that the trace has since written to."""
        return not isinstance(tensor, FakeTensor) and Real(tensor, self._written).is_written()

    def is_constant(self, value: Any) -> bool:
        if not isinstance(value, torch.Tensor):
            return True
        return not (isinstance(value, FakeTensor) or self.is_written(value))

    def of(self, tensor: Any) -> Value:
        if not isinstance(tensor, FakeTensor):
            return Real(tensor, self._written)
        if id(tensor) not in self._traced:
            raise UnsupportedError("its operand was made in a way that cannot be traced")
        return self._traced[id(tensor)][1]
