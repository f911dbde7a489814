"""Runs a Potential as a calculator of the Atomic Simulation Environment, in this process."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators import calculator
from ase.stress import full_3x3_to_voigt_6_stress

import xp_kokkos as xp


def _on_host(x: xp.Array) -> Any:
    return np.array(x.to_device("cpu"))


class Calculator(calculator.Calculator):
    """Gives energies and forces, and stresses if the atoms have a cell with a volume.

    `potential` is a Potential, or the path of a file that `Potential.load` reads. `elements` maps
    chemical symbols to the potential's names, where those differ. A potential that takes parameters
    finds them in `atoms.info["fparam"]` and `atoms.arrays["aparam"]`. It runs on `device`, or else
    on xp's default device, which is the GPU if Kokkos has one.
    """

    name = "xp"
    implemented_properties = ["energy", "free_energy", "energies", "forces", "stress", "stresses"]  # noqa: RUF012

    def __init__(
        self,
        potential: xp.Potential | str | os.PathLike[str],
        *,
        elements: Mapping[str, str] | None = None,
        device: xp.Device | str | None = None,
        **settings: Any,
    ) -> None:
        self.potential = (
            potential if isinstance(potential, xp.Potential) else xp.Potential.load(potential)
        )
        self._names = dict(elements or {})
        chosen = xp.Device(device) if isinstance(device, str) else device
        self.device = xp.empty(0, device=chosen).device
        super().__init__(**settings)

    def check_state(self, atoms: Atoms, tol: float = 1e-15) -> list[str]:
        """ASE does not look at parameters, and would give the results for the old ones."""
        changes: list[str] = super().check_state(atoms, tol)
        if self.atoms is not None:
            before, now = self._parameters_of(self.atoms), self._parameters_of(atoms)
            changes += [name for name in now if not np.array_equal(before[name], now[name])]
        return changes

    def calculate(
        self,
        atoms: Atoms | None = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = tuple(calculator.all_changes),
    ) -> None:
        super().calculate(atoms, properties, system_changes)
        atoms = self.atoms
        # The copy that ASE keeps shares the arrays in `info`, which may be changed in place.
        if "fparam" in atoms.info:
            atoms.info["fparam"] = np.array(atoms.info["fparam"])
        has_volume = bool(atoms.cell.rank == 3)
        found = self.potential(
            self._types_of(atoms),
            xp.asarray(atoms.positions, device=self.device),
            cell=atoms.cell.array,
            periodic=atoms.pbc,
            atom_virial=has_volume and "stresses" in properties,
            **self._parameters_of(atoms),
        )
        if found.warning:
            warnings.warn(found.warning, RuntimeWarning, stacklevel=1)
        energy = float(found.energy)
        self.results = {
            "energy": energy,
            "free_energy": energy,
            "energies": _on_host(found.energies),
            "forces": _on_host(found.forces),
        }
        if not np.isfinite(self.results["forces"]).all():
            warnings.warn(
                "the forces are not finite, as when two atoms coincide",
                RuntimeWarning,
                stacklevel=1,
            )
        for name, virial in (("stress", found.virial), ("stresses", found.atom_virial)):
            if has_volume and virial is not None:
                self.results[name] = (
                    -full_3x3_to_voigt_6_stress(_on_host(virial)) / atoms.get_volume()
                )

    def _types_of(self, atoms: Atoms) -> Any:
        _, examples, kinds = np.unique(atoms.numbers, return_index=True, return_inverse=True)
        known = self.potential.elements
        names = [self._names.get(symbol, symbol) for symbol in atoms.symbols[examples]]
        for name in names:
            if known.count(name) != 1:
                raise ValueError(
                    f"the potential has no one element {name}; it has {' '.join(known)}. "
                    "Where its names are not symbols, pass elements={symbol: name}"
                )
        return np.array([known.index(name) for name in names], dtype=np.int32)[kinds]

    def _parameters_of(self, atoms: Atoms) -> dict[str, Any]:
        """Those that are missing stay None, and the potential then says that it needs them."""
        found: dict[str, Any] = {"frame_parameters": None, "atom_parameters": None}
        if self.potential.frame_parameters and "fparam" in atoms.info:
            found["frame_parameters"] = np.ravel(atoms.info["fparam"])
        if self.potential.atom_parameters and "aparam" in atoms.arrays:
            given = atoms.arrays["aparam"]
            found["atom_parameters"] = given[:, None] if given.ndim == 1 else given
        return found
