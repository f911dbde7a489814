"""Finds and reads the water that both sides evaluate."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xp_perf.benchmarks import ROOT

Repeat = tuple[int, int, int]


@dataclass(frozen=True)
class Frame:
    coord: NDArray[Any]
    types: NDArray[Any]
    box: NDArray[Any]
    """Its rows are the cell's vectors."""

    def repeated(self, repeat: Repeat) -> "Frame":
        shifts = np.array(list(product(*map(range, repeat)))) @ self.box
        coord = (shifts[:, None] + self.coord).reshape(-1, 3)
        return Frame(coord, np.tile(self.types, len(shifts)), np.diag(repeat) @ self.box)


def data_file(reference_data: Path) -> Path:
    reference = reference_data / "deepmd/water.lmp"
    return reference if reference.exists() else ROOT / "examples/deepmd/water.data"


def frames_to_check(reference_data: Path) -> Path:
    system = reference_data / "deepmd/water/data_0"
    return system if system.exists() else data_file(reference_data)


def read_data_file(path: Path) -> Frame:
    """Enough for the two files above: an orthogonal box, and the atoms last."""
    header, atoms = path.read_text().split("\nAtoms")
    bounds = [line.split() for line in header.splitlines() if line.endswith("hi")]
    table = np.loadtxt(atoms.splitlines()[1:])
    box = np.diag([float(high) - float(low) for low, high, _, _ in bounds])
    return Frame(table[:, 2:5], table[:, 1].astype(np.int64) - 1, box)


def read_frames(path: Path, most: int) -> list[Frame]:
    if not path.is_dir():
        return [read_data_file(path)]
    types = np.loadtxt(path / "type.raw", dtype=np.int64)
    coords, boxes = (
        np.load(path / "set.000" / name)[:most].astype(np.float64)
        for name in ("coord.npy", "box.npy")
    )
    return [
        Frame(coord.reshape(-1, 3), types, box.reshape(3, 3))
        for coord, box in zip(coords, boxes, strict=True)
    ]
