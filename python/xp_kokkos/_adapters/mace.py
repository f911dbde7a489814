"""MACE's saved models, and the foundation models that its package knows by name."""

import os
from typing import Any

# Importing MACE first lets PyTorch read the constants of the e3nn that it needs.
import mace  # noqa: F401
import torch
from ase.data import chemical_symbols
from mace.calculators.foundations_models import download_mace_mp_checkpoint, mace_mp_urls

import xp_kokkos as xp
from xp_kokkos._adapters import Model, chosen_head


def load(name: str, dtype: xp.DType | None, head: str | None) -> Model:
    if not os.path.exists(name) and name not in mace_mp_urls:
        raise xp.ArgumentError(f"{name} is no file, and none of {', '.join(mace_mp_urls)}")
    path = name if os.path.exists(name) else download_mace_mp_checkpoint(name)
    model = torch.load(path, map_location="cpu", weights_only=False)
    kind = getattr(model, "original_name", type(model).__name__)
    if kind not in ("MACE", "ScaleShiftMACE"):
        raise xp.ArgumentError(f"{name} holds a {kind}, not a MACE or a ScaleShiftMACE")
    dtype = dtype or (xp.float32 if model.r_max.dtype == torch.float32 else xp.float64)
    cutoff = float(model.r_max)
    model = model.eval().to(getattr(torch, dtype.name))
    heads = torch.tensor([chosen_head(getattr(model, "heads", []), head)])
    elements = [chemical_symbols[each] for each in model.atomic_numbers.tolist()]

    def energy(types: Any, centres: Any, neighbours: Any, vectors: Any) -> Any:
        # MACE's vectors point to the centre, and are the positions' differences plus the shifts.
        data = {
            "node_attrs": torch.nn.functional.one_hot(types, len(elements)).to(vectors.dtype),
            "edge_index": torch.stack([neighbours, centres]),
            "positions": vectors.new_zeros((len(types), 3)),
            "shifts": -vectors,
            "cell": torch.zeros((3, 3)),
            "batch": torch.zeros_like(types),
            "ptr": torch.zeros(2),
            "head": heads,
        }
        return model(data, compute_force=False)["node_energy"]

    return Model(energy, cutoff, elements, dtype)
