"""DeePMD-kit's models that work on a graph of edges, such as DPA-4 and DPA4C."""

import os
from typing import Any

import numpy as np
import torch
from deepmd.backend.backend import Backend
from deepmd.dpmodel.utils.neighbor_graph import NeighborGraph
from deepmd.infer import DeepEval
from deepmd.pretrained.download import resolve_model_path
from deepmd.pretrained.registry import available_model_names
from deepmd.pt_expt.model.graph_lower import model_uses_graph_lower
from deepmd.pt_expt.model.model import BaseModel

import xp_kokkos as xp
from xp_kokkos._adapters import Model, chosen_head


def _serialized(name: str, head: str | None) -> Any:
    if not os.path.exists(name) and name not in available_model_names():
        raise xp.ArgumentError(
            f"{name} is no file, and none of {', '.join(available_model_names())}"
        )
    path = name if os.path.exists(name) else str(resolve_model_path(name))
    if path.endswith(".pt"):
        # The two PyTorch back ends share this suffix, and only the older serializes a checkpoint.
        loaded = DeepEval(path, head=head, no_jit=True).deep_eval
        data, settings = (
            getattr(loaded, "_dpmodel", loaded).serialize(),
            loaded.get_model_def_script(),
        )
    else:
        chosen_head([], head)
        whole = Backend.detect_backend_by_model(path)().serialize_hook(path)
        data, settings = whole["model"], whole.get("model_def_script") or {}
    for term in ("use_srtab", "modifier"):
        if any(each.get(term) for each in (settings, *settings.get("model_dict", {}).values())):
            raise xp.ArgumentError(f"{name} sets {term}, whose energy lies outside its graph form")
    return data


def _in_precision(data: Any, precision: str, is_in_network: bool = False) -> Any:
    """The statistics of the energies lie outside the networks, and stay in float64."""
    if isinstance(data, list):
        return [_in_precision(each, precision, is_in_network) for each in data]
    if isinstance(data, dict):
        is_in_network |= "precision" in data or "precision" in data.get("config", ())
        changed = {key: _in_precision(each, precision, is_in_network) for key, each in data.items()}
        return changed | {"precision": precision} if "precision" in data else changed
    is_real = isinstance(data, np.ndarray) and data.dtype.kind == "f"
    return data.astype(precision) if is_real and is_in_network else data


def load(name: str, dtype: xp.DType | None, head: str | None) -> Model:
    data = _serialized(name, head)
    model = BaseModel.deserialize(_in_precision(data, dtype.name) if dtype else data).eval().cpu()
    if model.has_spin():
        raise xp.ArgumentError(f"{name} has spins, which a potential cannot take")
    if not model_uses_graph_lower(model):
        kind = data.get("descriptor", data).get("type")
        raise xp.ArgumentError(
            f"{name}, of the type {kind}, has no graph form for its energy, as DPA-1, DPA-2, DPA-4 "
            "and DPA4C have. xp reads se_e2_a from the YAML that 'dp convert-backend' writes"
        )
    atomic = model.atomic_model
    counts = {"fparam": model.get_dim_fparam(), "aparam": model.get_dim_aparam()}

    def energy(types: Any, centres: Any, neighbours: Any, vectors: Any, *parameters: Any) -> Any:
        given = dict(zip(filter(counts.get, counts), parameters, strict=True))
        if "fparam" in given:
            given["fparam"] = given["fparam"][None]
        edges = torch.stack([neighbours, centres])
        mask = torch.ones_like(centres, dtype=torch.bool)
        if atomic.pair_excl is not None:
            mask = atomic.pair_excl.build_edge_exclude_mask(edges, types).bool()
        graph = NeighborGraph(torch.full((1,), len(types)), edges, vectors, mask)
        return atomic.forward_common_atomic_graph(graph, types, **given)["energy"].squeeze(1)

    is_single = any(each.dtype == torch.float32 for each in model.parameters())
    dtype = xp.float32 if is_single else xp.float64
    defaults = (
        [float(each) for each in model.get_default_fparam()] if model.has_default_fparam() else []
    )
    return Model(
        energy,
        model.get_rcut(),
        model.get_type_map(),
        dtype,
        counts["fparam"],
        counts["aparam"],
        defaults,
    )
