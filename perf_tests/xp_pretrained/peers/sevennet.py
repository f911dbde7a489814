"""SevenNet-0, whose weights come with its package."""

from pathlib import Path
from typing import Any

import e3nn
import torch
from sevenn.calculator import SevenNetCalculator


def make_model(name: str, dtype: str, folder: Path) -> str:
    return "7net-0"


def calculator(model: str, form: str, dtype: str) -> Any:
    if form == "torch.compile":
        e3nn.set_optimization_defaults(jit_mode="eager")
    made = SevenNetCalculator(model, device="cpu")
    made.model.requires_grad_(False)
    if form == "torch.compile":
        # The last module takes the gradient, which the compiler cannot follow.
        *layers, forces = made.model.named_children()
        compiled = torch.compile(torch.nn.Sequential(*(layer for _, layer in layers)))
        for name, _ in layers:
            made.model.delete_module_by_key(name)
        made.model.prepand_module("compiled", _OnPlainData(compiled))
        assert list(made.model.named_children())[-1] == forces
    return made


class _OnPlainData(torch.nn.Module):  # type: ignore[misc]
    """The compiler takes a dictionary of tensors, and not SevenNet's class of graphs."""

    def __init__(self, inner: Any) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, data: Any) -> Any:
        return self.inner({key: value for key, value in data.items() if torch.is_tensor(value)})
