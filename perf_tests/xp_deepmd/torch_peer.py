"""Evaluates and times a model with DeePMD-kit's PyTorch back end."""

import time
from statistics import median
from typing import Any

import torch
import torch._functorch.config
from deepmd.pt.cxx_op import ENABLE_CUSTOMIZED_OP
from deepmd.pt.utils.nlist import extend_input_and_build_neighbor_list

from xp_deepmd.settings import ATOM_PARAMETERS, FRAME_PARAMETERS
from xp_deepmd.water import Frame

RESULTS = ("energy", "atom_energy", "force", "virial", "atom_virial")
SHORTEST_DISTANCE = 0.8  # Where the compressed tables start, in angstrom.
WARM_UPS = 2  # TorchScript profiles its first call and optimises in its second.
FEWEST_SAMPLES, SAMPLING_SECONDS = 3, 2.0


class UnavailableError(Exception):
    """DeePMD-kit cannot put this model into this form."""


def tensors(frame: Frame) -> tuple[Any, Any, Any]:
    coord, types, box = (torch.tensor(part)[None] for part in (frame.coord, frame.types, frame.box))
    return coord, types, box.reshape(1, 9)


def evaluate(model: Any, frame: Frame) -> dict[str, Any]:
    parameters = {}
    if model.get_dim_fparam():
        each = torch.tensor(ATOM_PARAMETERS, dtype=torch.float64)
        parameters["fparam"] = torch.tensor([FRAME_PARAMETERS], dtype=torch.float64)
        parameters["aparam"] = each.expand(1, len(frame.types), -1)
    found = model(*tensors(frame), do_atomic_virial=True, **parameters)
    return {name: found[name].detach().numpy().ravel() for name in RESULTS}


def in_form(model: Any, form: str) -> Any:
    """Compressed is also scripted, as `dp compress` leaves it."""
    if form == "compressed":
        if not ENABLE_CUSTOMIZED_OP:
            raise UnavailableError("DeePMD-kit's compiled operators are not installed")
        model.min_nbor_dist = torch.tensor(SHORTEST_DISTANCE, dtype=torch.float64)
        try:
            model.enable_compression()
        except RuntimeError as error:
            raise UnavailableError(str(error)) from error
    if form == "torch.compile":
        # DeePMD-kit keeps its graph after taking the forces, which donated buffers forbid.
        torch._functorch.config.donated_buffer = False
        model.forward_lower = torch.compile(model.forward_lower)
        return model
    return model if form == "eager" else torch.jit.script(model)


def blocks(model: Any, frame: Frame, size: int) -> list[tuple[Any, Any, Any]]:
    """Arguments for forward_lower: `size` local atoms, then only the atoms that they see."""
    coord, types, box = tensors(frame)
    coord, types, _, neighbours = extend_input_and_build_neighbor_list(
        coord, types, model.get_rcut(), model.get_sel(), mixed_types=True, box=box
    )
    arguments = []
    for local in torch.arange(len(frame.types)).split(size):
        rows = neighbours[:, local]
        seen = rows[rows >= 0].unique()
        kept = torch.cat([local, seen[~torch.isin(seen, local)]])
        place = torch.full((types.shape[1] + 1,), -1)  # The last entry keeps padding at -1.
        place[kept] = torch.arange(len(kept))
        arguments.append((coord[:, kept], types[:, kept], place[rows]))
    return arguments


def measure(model: Any, pieces: list[tuple[Any, Any, Any]]) -> dict[str, float]:
    """Blocks are padded to equal work, so each one is a sample of the same time."""

    def call(piece: tuple[Any, Any, Any]) -> tuple[float, float]:
        start = time.perf_counter()
        energy = model.forward_lower(*piece)["energy"].item()
        return time.perf_counter() - start, energy

    for _ in range(WARM_UPS):
        call(pieces[0])
    samples: list[float] = []
    while len(samples) < FEWEST_SAMPLES or sum(samples) < SAMPLING_SECONDS:
        seconds, energies = zip(*map(call, pieces), strict=True)
        samples += seconds
    return {"seconds": median(samples) * len(pieces), "energy": sum(energies)}
