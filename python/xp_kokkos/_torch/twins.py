"""Copies a model with its state, so that the copy can have another history of calls."""

import copy
from contextlib import suppress
from types import CellType, FunctionType
from typing import Any


def twin_of(value: Any, copies: dict[int, Any] | None = None) -> Any:
    """A function gets copies of what it closes over, and of the globals that it names.

    What cannot be copied is shared, so the twin always computes what the original does.
    """
    copies = {} if copies is None else copies
    if not isinstance(value, FunctionType):
        # A copy that fails must leave no half-made objects for later ones to use.
        made = dict(copies)
        with suppress(Exception):
            value = copy.deepcopy(value, made)
            copies.update(made)
        return value
    if id(value) in copies:
        return copies[id(value)]
    names, cells = dict(value.__globals__), tuple(CellType() for _ in value.__closure__ or ())
    twin = copies[id(value)] = FunctionType(value.__code__, names, closure=cells)
    twin.__defaults__ = twin_of(value.__defaults__, copies)
    twin.__kwdefaults__ = twin_of(value.__kwdefaults__, copies)
    for name in names.keys() & value.__code__.co_names:
        # Following a function of another module would lead through all of PyTorch.
        if getattr(names[name], "__globals__", value.__globals__) is value.__globals__:
            names[name] = twin_of(names[name], copies)
    for cell, original in zip(cells, value.__closure__ or (), strict=True):
        with suppress(ValueError):  # The original's variable has no value yet.
            cell.cell_contents = twin_of(original.cell_contents, copies)
    return twin
