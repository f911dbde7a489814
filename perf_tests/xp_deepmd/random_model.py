"""Makes models with random weights, and writes them as `dp convert-backend` does."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import deepmd
import numpy as np
import torch
import yaml
from deepmd.pt.model.model import get_model
from deepmd.pt.model.model.model import BaseModel

from xp_deepmd.settings import Settings


def draw(name: str, shape: tuple[int, ...], random: np.random.Generator) -> Any:
    """Nothing keeps a neutral value, which would hide a term that is left out."""
    normal = random.normal(size=shape)
    match name:
        case "w":
            return normal / np.sqrt(shape[0]) if len(shape) == 2 else 1 + 0.2 * normal
        case "b":
            return 0.3 * normal
        case "idt":
            return 0.3 + 0.05 * normal
        case "davg":
            # As DeePMD-kit's statistics give them: by centre type, and no preferred direction.
            return random.uniform(0.03, 0.07, (shape[0], 1, 1)) * [1, 0, 0, 0] + np.zeros(shape)
        case "dstd":
            return random.uniform(0.08, 0.14, (shape[0], 1, 2))[..., [0, 1, 1, 1]] + np.zeros(shape)
        case "bias_atom_e" | "out_bias":
            return 3 * normal
        case "fparam_avg" | "aparam_avg":
            return normal
        case "out_std" | "fparam_inv_std" | "aparam_inv_std":
            return random.uniform(0.5, 2, shape)
    raise ValueError(f"no rule for the variable {name}")


def map_arrays(node: Any, change: Callable[[str, Any], Any], name: str = "") -> Any:
    """A copy that shares no container, so that its YAML has no anchors."""
    if isinstance(node, list):
        return [map_arrays(child, change, name) for child in node]
    if isinstance(node, dict):
        return {key: map_arrays(child, change, key) for key, child in node.items()}
    return change(name, node) if isinstance(node, np.ndarray) else node


def random_model(settings: Settings) -> Any:
    """The same model in every process, with its weights frozen."""
    random = np.random.default_rng(1)
    data = map_arrays(
        get_model(settings).serialize(), lambda name, array: draw(name, array.shape, random)
    )
    return BaseModel.deserialize(data).eval().requires_grad_(False)


def array_node(_: str, array: Any) -> dict[str, Any]:
    header = {"@class": "np.ndarray", "@is_variable": True, "@version": 1}
    return header | {"dtype": array.dtype.name, "value": array.tolist()}


def write_yaml(model: Any, settings: Settings, path: Path) -> None:
    document = {
        "software": "deepmd-kit",
        "version": deepmd.__version__,
        "time": "1970-01-01 00:00:00+00:00",
        "backend": "PyTorch",
        "pt_version": str(torch.__version__),
        "model": map_arrays(model.serialize(), array_node),
        "model_def_script": settings,
        "@variables": {},
    }
    # DeePMD-kit's own writer gives the same text, but in pure Python, which is much slower.
    with path.open("w") as file:
        yaml.dump(document, file, yaml.CSafeDumper)
