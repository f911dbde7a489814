"""SevenNet's checkpoints and pretrained models."""

from typing import Any

import torch
from ase.data import chemical_symbols
from sevenn import _keys as keys
from sevenn.util import load_checkpoint

import xp_kokkos as xp
from xp_kokkos._adapters import Model, chosen_head


def load(name: str, dtype: xp.DType | None, head: str | None) -> Model:
    if dtype == xp.float64:
        raise xp.ArgumentError("SevenNet computes only in float32")
    model = load_checkpoint(name).build_model().eval()
    model.set_is_batch_data(False)
    model.delete_module_by_key("force_output")
    heads = sorted(model.modal_map or {}, key=lambda each: model.modal_map[each])
    modality = torch.tensor(chosen_head(heads, head))

    def energy(types: Any, centres: Any, neighbours: Any, vectors: Any) -> Any:
        data = {
            keys.NODE_FEATURE: types,
            keys.EDGE_IDX: torch.stack([centres, neighbours]),
            keys.EDGE_VEC: vectors,
            keys.MODAL_TYPE: modality,
        }
        for module in model:
            data = module(data)
        return data[keys.ATOMIC_ENERGY].squeeze(1)

    numbers = sorted(model.type_map, key=model.type_map.get)
    return Model(energy, model.cutoff, [chemical_symbols[each] for each in numbers], xp.float32)
