"""Each module here finds the energy function, the cutoff and the elements of a package's model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import xp_kokkos as xp


@dataclass
class Model:
    energy: Callable[..., Any]
    cutoff: float
    elements: Sequence[str]
    dtype: xp.DType
    frame_parameters: int = 0
    atom_parameters: int = 0
    default_frame_parameters: Sequence[float] = ()

    def converted(self) -> xp.Potential:
        return xp.Potential.from_torch(
            self.energy,
            cutoff=self.cutoff,
            elements=self.elements,
            dtype=self.dtype,
            frame_parameters=self.frame_parameters,
            atom_parameters=self.atom_parameters,
            default_frame_parameters=self.default_frame_parameters,
        )


def chosen_head(heads: Sequence[str], head: str | None) -> int:
    """A model that was fitted to several levels of theory has a head for each."""
    if head is None and len(heads) <= 1:
        return 0
    if head is None or head not in heads:
        found = f"the heads {', '.join(heads)}; choose one with --head" if heads else "no heads"
        raise xp.ArgumentError(f"the model has {found}")
    return list(heads).index(head)
