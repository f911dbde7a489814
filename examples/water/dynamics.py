"""Runs molecular dynamics of 64 water molecules in ASE, with the shipped potential or another."""

import argparse
from pathlib import Path

import ase.io
import numpy as np
from ase import units
from ase.md.verlet import VelocityVerlet
from xp_kokkos.ase import Calculator

HERE = Path(__file__).parent


# Manual begins: dynamics
def run(model: Path, steps: int) -> None:
    atoms = ase.io.read(HERE / "water.data", format="lammps-data", atom_style="atomic")
    atoms.calc = Calculator(model)
    spread = np.sqrt(atoms.get_masses() * units.kB * 300)
    atoms.set_momenta(np.random.default_rng(1).normal(size=(len(atoms), 3)) * spread[:, None])
    dynamics = VelocityVerlet(atoms, timestep=0.25 * units.fs)
    dynamics.attach(lambda: print(f"total energy {atoms.get_total_energy():.4f} eV"), interval=10)
    dynamics.run(steps)


# Manual ends


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, nargs="?", default=HERE / "water.xp")
    parser.add_argument("--steps", type=int, default=100, help="default: %(default)s")
    options = parser.parse_args()
    run(options.model, options.steps)
