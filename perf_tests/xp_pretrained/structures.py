"""The structures that the potentials are timed on."""

from typing import Any

import ase.build
import ase.io
from xp_perf.benchmarks import ROOT


def structure(kind: str, repeat: list[int]) -> Any:
    """A cell of 8 atoms of diamond silicon, or of 192 of liquid water, repeated and shaken."""
    if kind == "silicon":
        cell = ase.build.bulk("Si", "diamond", a=5.431, cubic=True)
    else:
        path = ROOT / "examples/deepmd/water.data"
        cell = ase.io.read(path, format="lammps-data", Z_of_type={1: 8, 2: 1})
    atoms = cell.repeat(repeat)
    atoms.rattle(0.05, seed=1)
    return atoms
