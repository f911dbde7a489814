"""Interprets TorchScript in Python while a model is traced.

PyTorch's own interpreter turns every size into a number. Saved models are often part TorchScript,
as are e3nn's products by default.
"""

import collections
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn
from unittest.mock import patch

import torch

from xp_kokkos._torch.values import TORCH_DTYPES

# TorchScript holds a dtype as a number.
_DTYPE_CODES = {
    each: torch.ops.prim.dtype(torch.empty(0, dtype=each)) for each in TORCH_DTYPES.values()
}
_DTYPES = {code: dtype for dtype, code in _DTYPE_CODES.items()}


def _raise(message: str, *_: Any) -> None:
    raise RuntimeError(message)


def _tensor(numbers: Any, dtype: int | None = None, *_: Any) -> Any:
    return torch.tensor(numbers, dtype=None if dtype is None else _DTYPES[dtype])


# These look at a tensor only as an object.
_ON_ANYTHING: dict[str, Callable[..., Any]] = {
    "prim::ListConstruct": lambda *items: list(items),
    "prim::TupleConstruct": lambda *items: items,
    "prim::DictConstruct": lambda *items: dict(zip(items[::2], items[1::2], strict=True)),
    "prim::TupleIndex": operator.getitem,
    "prim::unchecked_cast": lambda value: value,
    "prim::Uninitialized": lambda: None,
    "prim::RaiseException": _raise,
    "prim::Print": lambda *_: None,
    "prim::Enter": lambda context: context.__enter__(),
    "prim::Exit": lambda context: context.__exit__(None, None, None),
    "prim::dtype": lambda x: _DTYPE_CODES[x.dtype],
    "prim::device": lambda x: x.device,
    "prim::layout": lambda x: x.layout,
    "prim::data": lambda x: x.detach(),
    "aten::warn": lambda *_: None,
    "aten::size": lambda x, *dim: x.size(*dim) if dim else list(x.shape),
    "aten::numel": lambda x: x.numel(),
    "aten::dim": lambda x: x.ndim,
    "aten::len": lambda x: len(x),
    "aten::tensor": _tensor,
    "aten::list": list,
    "aten::append": lambda items, item: items.append(item) or items,
    "aten::_set_item": lambda items, key, item: operator.setitem(items, key, item) or items,
    "aten::Delete": operator.delitem,
    "aten::__getitem__": operator.getitem,
    "aten::__contains__": operator.contains,
    "aten::__is__": operator.is_,
    "aten::__isnot__": operator.is_not,
    "aten::format": str.format,
}
_OPERATORS = "add sub mul neg floordiv pow eq ne lt le gt ge"
# Where no operand is a tensor, these are Python's own operations.
_ON_NUMBERS_AND_LISTS: dict[str, Callable[..., Any]] = {
    **{f"aten::{name}": getattr(operator, name) for name in _OPERATORS.split()},
    **{
        f"aten::{name}": lambda items, name=name: list(getattr(items, name)())
        for name in ("keys", "values", "items")
    },
    "aten::div": operator.truediv,
    "aten::remainder": operator.mod,
    "aten::add_": operator.iadd,
    "aten::Int": torch.sym_int,
    "aten::Float": torch.sym_float,
    "aten::__not__": operator.not_,
    "aten::slice": lambda items, *bounds: items[slice(*bounds)],
}
# torch.jit.trace turns each size into a tensor, computes with these, and turns it back.
_ON_TRACED_SIZES: dict[str, Callable[..., Any]] = {
    "prim::NumToTensor": lambda size: size,
    "aten::add": lambda a, b, factor: a + factor * b,
    "aten::sub": lambda a, b, factor: a - factor * b,
    "aten::mul": operator.mul,
    "aten::floor_divide": operator.floordiv,
}


def _fields_of(node: Any) -> list[str]:
    """Only the text of a named tuple's type has the names, among those of any tuples inside it."""
    text, changes = str(node).split(" = prim::")[0].partition("(")[2], 1
    while changes:
        text, changes = re.subn(r"\([^()]*\)", "", text)
    return re.findall(r"(\w+) : ", text)


class _Interpreter:
    def __init__(self, refuse: Callable[[str], NoReturn]) -> None:
        self._refuse = refuse
        self._values: dict[int, Any] = {}
        # Each entry holds a tensor that was made from sizes alone, and the size that is in it.
        self._sizes: dict[int, tuple[Any, Any]] = {}

    def _read(self, names: Any) -> list[Any]:
        return [self._values[name.unique()] for name in names]

    def run(self, block: Any, inputs: list[Any]) -> list[Any]:
        self._values.update(zip((name.unique() for name in block.inputs()), inputs, strict=True))
        for script_node in block.nodes():
            names = [name.unique() for name in script_node.outputs()]
            self._values.update(zip(names, self._results(script_node), strict=False))
        return self._read(block.outputs())

    def _results(self, node: Any) -> Any:
        kind, inputs = node.kind(), self._read(node.inputs())
        if kind == "prim::Constant":
            return [node.output().toIValue()]
        if kind == "prim::GetAttr":
            return [getattr(inputs[0], node.s("name"))]
        if kind == "prim::SetAttr":
            setattr(inputs[0], node.s("name"), inputs[1])
            return []
        if kind == "prim::CreateObject" and str(node.output().type()).endswith(".no_grad"):
            return [torch.no_grad()]
        if kind == "prim::CallMethod":
            return [getattr(inputs[0], node.s("name"))(*inputs[1:])]
        if kind == "prim::PythonOp" and not node.scalar_args():
            return [node.pyobj()(*inputs)]
        if kind == "prim::TupleConstruct" and (fields := _fields_of(node)):
            return [collections.namedtuple("Fields", fields)(*inputs)]
        if kind in ("prim::ListUnpack", "prim::TupleUnpack"):
            return inputs[0]
        if kind == "prim::If":
            return self.run(list(node.blocks())[0 if inputs[0] else 1], [])
        if kind == "prim::Loop":
            turn, (limit, goes_on, *carried) = 0, inputs
            while goes_on and turn < limit:
                goes_on, *carried = self.run(next(node.blocks()), [turn, *carried])
                turn += 1
            return carried
        sizes = list(map(self._size_in, node.inputs()))
        are_sizes = all(each is not None for each in sizes)
        if are_sizes and kind in ("aten::Int", "aten::ScalarImplicit", "aten::IntImplicit"):
            return sizes
        result = _called(node, inputs, self._refuse)
        if are_sizes and kind in _ON_TRACED_SIZES and isinstance(result, torch.Tensor):
            self._sizes[id(result)] = result, _ON_TRACED_SIZES[kind](*sizes)
        elif kind.endswith("_") and inputs:
            self._sizes.pop(id(inputs[0]), None)
        return result if node.outputsSize() > 1 else [result]

    def _size_in(self, name: Any) -> Any:
        value = self._values[name.unique()]
        if id(value) in self._sizes:
            return self._sizes[id(value)][1]
        if name.node().kind() == "prim::Constant" and getattr(value, "shape", None) == ():
            value = value.item()
        return value if isinstance(value, int | torch.SymInt) else None


def _called(node: Any, inputs: list[Any], refuse: Callable[[str], NoReturn]) -> Any:
    kind = node.kind()
    namespace, name = kind.split("::")
    if kind in _ON_ANYTHING:
        return _ON_ANYTHING[kind](*inputs)
    if kind == "prim::NumToTensor":
        is_real = isinstance(inputs[0], float | torch.SymFloat)
        return torch.full((), inputs[0], dtype=torch.float64 if is_real else None)
    if kind in _ON_NUMBERS_AND_LISTS and not any(isinstance(x, torch.Tensor) for x in inputs):
        return _ON_NUMBERS_AND_LISTS[kind](*inputs)
    if node.schema() == "(no schema)":
        refuse(f"xp has no form for TorchScript's {kind}")
    schema = torch._C.parse_schema(node.schema())
    # PyTorch would change a copy of the list or the dictionary.
    if (schema.is_mutable or name == "get") and isinstance(inputs[0], list | dict):
        return getattr(inputs[0], name)(*inputs[1:])
    pairs = list(zip(schema.arguments, inputs, strict=True))
    return getattr(getattr(getattr(torch.ops, namespace), name), schema.overload_name or "default")(
        *(value for argument, value in pairs if not argument.kwarg_only),
        **{argument.name: value for argument, value in pairs if argument.kwarg_only},
    )


@contextmanager
def interpreting_torchscript(refuse: Callable[[str], NoReturn]) -> Iterator[None]:
    def call(function: Any, *given: Any, **named: Any) -> Any:
        inputs = [function.owner, *given] if hasattr(function, "owner") else list(given)
        for argument in function.schema.arguments[len(inputs) :]:
            inputs.append(named.get(argument.name, argument.default_value))
        return _Interpreter(refuse).run(function.inlined_graph, inputs)[0]

    with (
        patch.object(torch._C.ScriptMethod, "__call__", call),
        patch.object(torch._C.ScriptFunction, "__call__", call),
    ):
        yield
