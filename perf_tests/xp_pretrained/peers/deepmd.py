"""DPA-4 at the size of DeePMD-kit's water example, and DPA4C at its defaults; random weights."""

from pathlib import Path
from typing import Any

import torch
import vesin.torch  # noqa: F401  Without it, DeePMD-kit would quietly search all pairs of atoms.
from deepmd.calculator import DP
from deepmd.pt_expt.model import get_model
from deepmd.pt_expt.train.wrapper import ModelWrapper
from deepmd.pt_expt.utils.serialization import deserialize_to_file
from deepmd.utils.argcheck import model_args

DPA4 = {
    "channels": 32,
    "n_radial": 16,
    "edge_norm": False,
    "lmax": 2,
    "mmax": 1,
    "n_blocks": 2,
    "mixing_layers": 3,
    "radial_so2_mode": "degree_channel",
    "radial_so2_rank": 1,
    "n_focus": 1,
    "n_atten_head": 1,
    "message_node_so3": True,
    "ffn_so3_grid": True,
    "grid_mlp": False,
    "grid_branch": [0, 0, 1],
    "ffn_blocks": 1,
    "so3_readout": "mlp",
    "use_env_seed": True,
}


def make_model(name: str, dtype: str, folder: Path) -> str:
    shared = {"precision": dtype, "seed": 1}
    given: dict[str, Any] = {"type_map": ["O", "H"], "fitting_net": shared}
    if name == "dpa4":
        given |= {"type": "dpa4", "descriptor": DPA4 | shared | {"rcut": 6.0}}
    else:
        given |= {"descriptor": shared | {"type": "dpa4c", "rcut": 6.0}}
    settings = model_args().normalize_value(given)
    model = get_model(settings)
    # Many of a new model's weights are zero, which would hide most of it from the check.
    torch.manual_seed(0)
    with torch.no_grad():
        for weights in model.parameters():
            weights += 0.1 * torch.randn_like(weights)
    path = folder / f"{name}-{dtype}.pt"
    torch.save({"model": ModelWrapper(model, model_params=settings).state_dict()}, path)
    return str(path)


def calculator(model: str, form: str, dtype: str) -> Any:
    """AOTInductor's form is the .pt2 file that `dp freeze` makes, which is kept for later runs."""
    made = DP(model)
    inner = made.dp.deep_eval._dpmodel.requires_grad_(False)
    if form == "torch.compile":
        # DeePMD-kit keeps the graph after its backward pass, which donated buffers forbid.
        torch._functorch.config.donated_buffer = False
        # This leaves out the sum of the virial, on which Inductor's vector code fails.
        atomic = inner.atomic_model
        atomic.forward_common_atomic_graph = torch.compile(atomic.forward_common_atomic_graph)
    if form != "AOTInductor":
        return made
    frozen = Path(model).with_suffix(".pt2")
    if not frozen.exists():
        partial = frozen.with_suffix(".partial.pt2")
        deserialize_to_file(str(partial), {"model": inner.serialize()}, lower_kind="graph")
        partial.rename(frozen)
    return DP(str(frozen))
