"""MACE at the size of its medium foundation models, with random weights."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mace import modules
from mace.calculators import MACECalculator

ELEMENTS = [1, 8, 14]


def make_model(name: str, dtype: str, folder: Path) -> str:
    from e3nn.o3 import Irreps  # It loads only after MACE.

    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    model = modules.ScaleShiftMACE(
        r_max=6.0,
        num_bessel=10,
        num_polynomial_cutoff=5,
        max_ell=3,
        interaction_cls=modules.RealAgnosticResidualInteractionBlock,
        interaction_cls_first=modules.RealAgnosticResidualInteractionBlock,
        num_interactions=2,
        num_elements=len(ELEMENTS),
        atomic_numbers=ELEMENTS,
        atomic_energies=np.zeros(len(ELEMENTS)),
        hidden_irreps=Irreps("128x0e + 128x1o"),
        MLP_irreps=Irreps("16x0e"),
        gate=torch.nn.functional.silu,
        correlation=3,
        avg_num_neighbors=46.0,
        # This brings the random forces to about 1 eV/A, so that a bound on them means something.
        atomic_inter_scale=100.0,
        atomic_inter_shift=0.0,
    )
    path = folder / f"{name}-{dtype}.model"
    torch.save(model.to(getattr(torch, dtype)), path)
    return str(path)


def calculator(model: str, form: str, dtype: str) -> Any:
    mode = "default" if form == "torch.compile" else None
    return MACECalculator(model_paths=model, device="cpu", default_dtype=dtype, compile_mode=mode)
