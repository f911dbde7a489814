"""Makes water.yaml and water.data: python make_model.py [FOLDER]. Needs deepmd-kit[torch].

The model is a small se_e2_a, trained for two minutes on the toy potential below. It holds
molecules together and keeps them apart, which is enough for an example. It is not real water.
"""

import argparse
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import Any

import torch
from deepmd.dpmodel.utils.serialization import save_dp_model, traverse_model_dict
from deepmd.pt.model.model import get_model
from deepmd.pt.utils.nlist import extend_input_and_build_neighbor_list

# Units are eV, angstrom, femtosecond and kelvin.
CUTOFF = 4.0
SEL = [20, 40]
SPACING = 3.104  # One molecule in a cube of this edge is 1 g/cm^3.
MASSES = (15.999, 1.008)
MASS_UNIT = 103.6427
BOLTZMANN = 8.617333e-5
TRAINING_STEPS = 2400

SETTINGS = {
    "type_map": ["O", "H"],
    "descriptor": {
        "type": "se_e2_a",
        "rcut": CUTOFF,
        "rcut_smth": 1.5,
        "sel": SEL,
        "neuron": [4, 8, 16],
        "axis_neuron": 4,
        "type_one_side": False,
        "precision": "float64",
        "seed": 1,
    },
    "fitting_net": {"neuron": [12, 12, 12], "resnet_dt": True, "precision": "float64", "seed": 1},
}


class ToyWater:
    """A periodic cube of molecules, each as O, H, H: springs inside them, soft pairs between."""

    def __init__(self, per_side: int) -> None:
        self.per_side = per_side
        self.edge = per_side * SPACING
        self.types = torch.tensor([0, 1, 1]).repeat(per_side**3)
        self.i, self.j = torch.triu_indices(len(self.types), len(self.types), 1)
        self.bonded = self.i // 3 == self.j // 3
        # Each table is for O-O, O-H and H-H.
        pair = self.types[self.i] + self.types[self.j]
        self.stiffness = torch.tensor([0.0, 30.0, 6.0])[pair]
        self.rest_length = torch.tensor([0.0, 0.97, 1.53])[pair]
        self.core = torch.tensor([2.3, 1.25, 1.5])[pair]
        self.charges = torch.tensor([0.8, -0.4, 0.2])[pair]

    def energy_and_forces(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        x = x.detach().requires_grad_()
        d = x.index_select(1, self.j) - x.index_select(1, self.i)
        r = (d - self.edge * (d.detach() / self.edge).round()).norm(dim=-1)
        springs = self.stiffness / 2 * (r - self.rest_length) ** 2
        taper = (1 - (r / CUTOFF) ** 2).clamp(min=0) ** 2
        pairs = taper * (0.8 * torch.exp(3 * (self.core - r)) + self.charges / r)
        energy = torch.where(self.bonded, springs, pairs).sum(-1)
        return energy.detach(), -torch.autograd.grad(energy.sum(), x)[0]

    def lattice(self, copies: int) -> torch.Tensor:
        sites = SPACING * (torch.tensor(list(product(range(self.per_side), repeat=3))) + 0.5)
        molecule = torch.tensor([[0, 0, 0], [0.765, 0.596, 0], [-0.765, 0.596, 0]])
        rotations = torch.linalg.qr(torch.randn(copies, len(sites), 3, 3))[0]
        return (sites[:, None] + molecule @ rotations).reshape(copies, -1, 3)

    def trajectory(self, temperatures: torch.Tensor) -> Iterator[torch.Tensor]:
        """Langevin dynamics in steps of 1 fs, with one copy of the system at each temperature."""
        mass = MASS_UNIT * torch.tensor(MASSES)[self.types, None]
        thermal_speed = (BOLTZMANN * temperatures[:, None, None] / mass).sqrt()
        retained = 0.98
        x = self.lattice(len(temperatures))
        v = thermal_speed * torch.randn_like(x)
        while True:
            v = retained * v + (1 - retained**2) ** 0.5 * thermal_speed * torch.randn_like(x)
            v = v + self.energy_and_forces(x)[1] / mass
            x = x + v
            yield x % self.edge


def train() -> Any:
    water = ToyWater(3)
    # The hot copies show the model the close contacts that it must push apart.
    temperatures = torch.linspace(300, 3000, 10)
    frames = torch.cat(list(islice(water.trajectory(temperatures), 100, 900, 20)))
    types = water.types[None]
    box = water.edge * torch.eye(3).reshape(1, 9)

    model = get_model(SETTINGS)
    some = frames[::21]
    sample = {"coord": some, "atype": types.repeat(len(some), 1), "box": box.repeat(len(some), 1)}
    model.get_descriptor().compute_input_stats([sample])

    examples = []
    for x in frames[:, None]:
        listed = extend_input_and_build_neighbor_list(x, types, CUTOFF, SEL, True, box)
        examples.append((*listed, *water.energy_and_forces(x)))

    optimiser = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99), foreach=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 0.02, TRAINING_STEPS, pct_start=0.05, cycle_momentum=False
    )
    errors = []
    for step, pick in enumerate(torch.randint(len(examples), (TRAINING_STEPS,)), 1):
        coord, extended_types, owners, neighbours, energy, forces = examples[pick]
        found = model.forward_lower(coord, extended_types, neighbours)
        folded = torch.zeros_like(forces).index_add(1, owners[0], found["extended_force"])
        energy_error = (found["energy"] - energy).sum() / types.numel()
        force_error = (folded - forces).square().mean().sqrt()
        optimiser.zero_grad()
        (force_error + energy_error**2).backward()
        optimiser.step()
        schedule.step()
        errors.append([energy_error.abs().item(), force_error.item()])
        if step % 200 == 0:
            per_atom, per_force = torch.tensor(errors[-200:]).mean(0)
            print(f"step {step}: errors of {per_atom:.4f} eV/atom and {per_force:.3f} eV/angstrom")
    return model


def data_file() -> str:
    water = ToyWater(4)
    x = next(islice(water.trajectory(torch.tensor([300.0])), 800, None))[0]
    lines = ["64 molecules of toy water at 300 K, from make_model.py", ""]
    lines += [f"{len(x)} atoms", "2 atom types"]
    lines += [f"0 {water.edge:.3f} {axis}lo {axis}hi" for axis in "xyz"]
    lines += ["", "Masses", "", f"1 {MASSES[0]}", f"2 {MASSES[1]}", "", "Atoms # atomic", ""]
    for number, (kind, position) in enumerate(zip(water.types, x, strict=True), 1):
        lines.append(f"{number} {kind + 1} " + " ".join(f"{value:.6f}" for value in position))
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)  # The order of sums, and so the result, depends on the threads.
    torch.manual_seed(1)

    (folder / "water.data").write_text(data_file())
    document = {
        "@variables": {},
        "backend": "PyTorch",
        # More digits would only make the file larger.
        "model": traverse_model_dict(train().serialize(), lambda array: array.round(8)),
        "model_def_script": SETTINGS,
        "pt_version": str(torch.__version__),
        "time": "1970-01-01 00:00:00+00:00",  # In place of the clock, so that a rerun is the same.
    }
    save_dp_model(str(folder / "water.yaml"), document)


if __name__ == "__main__":
    main()
