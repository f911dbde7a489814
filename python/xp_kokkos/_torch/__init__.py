"""Turns a PyTorch energy function into a potential. Importing this package imports PyTorch."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

import xp_kokkos as xp
from xp_kokkos._torch.check import Reference
from xp_kokkos._torch.tracer import Tracer
from xp_kokkos._torch.values import XP_DTYPES


def _own_dtype(energy: Callable[..., Any]) -> xp.DType:
    weights = energy.parameters() if isinstance(energy, torch.nn.Module) else ()
    return XP_DTYPES.get(next((each.dtype for each in weights), None), xp.float64)


def potential_from_torch(
    energy: Callable[..., Any],
    cutoff: float,
    elements: Sequence[str],
    dtype: xp.DType | None,
    frame_parameters: int,
    atom_parameters: int,
    canonical: bool,
    default_frame_parameters: Sequence[float],
) -> xp.Potential:
    """This does the work of `Potential.from_torch`."""

    def captured(function: Callable[..., xp.Array]) -> xp.Potential:
        return xp.Potential.capture(
            function,
            cutoff=cutoff,
            elements=elements,
            dtype=_own_dtype(energy) if dtype is None else dtype,
            frame_parameters=frame_parameters,
            atom_parameters=atom_parameters,
            canonical=canonical,
            default_frame_parameters=default_frame_parameters,
        )

    # Capturing a trivial energy checks the settings before any slow work.
    settings = captured(lambda types, *_: xp.astype(types, xp.float64))
    # The caller may have turned gradients off, or have asked for the model to be compiled.
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.compiler.set_stance("force_eager"),
    ):
        # PyTorch runs first, so that what a model caches on its first call has numbers in it.
        reference = Reference(energy, settings, canonical)
        tracer = Tracer(energy)
        potential = captured(tracer.traced)
        reference.check(potential, tracer.has_float32)
    return potential
