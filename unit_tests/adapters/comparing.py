"""Runs a converted model beside its package's calculator, and in LAMMPS."""

import os

import ase.io
import numpy as np
import pytest
from ase.build import bulk
from lammps_run import Run
from xp_kokkos import convert
from xp_kokkos.ase import Calculator

needs_lammps = pytest.mark.skipif("XP_LMP" not in os.environ, reason="XP_LMP names no LAMMPS")
SCRIPT = """
units metal
read_data ${data}
pair_style xp ${model}
pair_coeff * * ${elements}
dump forces all custom 1000 atoms.dump id fx fy fz
dump_modify forces sort id format float %.12e
thermo_style custom step pe etotal temp
thermo_modify format float %.10e
"""


def converted(package, model, folder, *options):
    path = folder / "model.xp"
    assert convert.main([package, str(model), str(path), *options]) == 0
    return path


def refusal(capsys, package, model, folder, *options):
    path = folder / "refused.xp"
    assert convert.main([package, str(model), str(path), *options]) == 1
    assert not path.exists()
    return capsys.readouterr().err


def alloy(elements, a=5.43, repeat=(2, 1, 1)):
    atoms = bulk("Si", "diamond", a=a, cubic=True) * repeat
    atoms.symbols = np.random.default_rng(0).choice(elements, len(atoms))
    atoms.rattle(0.1, seed=1)
    atoms.set_cell(atoms.cell @ (np.eye(3) + np.tri(3, k=-1) / 20), scale_atoms=True)
    atoms.wrap()
    return atoms


def assert_same_results(path, theirs, atoms, tolerance):
    ours = Calculator(path)
    assert np.abs(theirs.get_forces(atoms)).max() > 100 * tolerance
    for getter in ("get_forces", "get_stress", "get_potential_energy"):
        found, expected = (getattr(each, getter)(atoms) for each in (ours, theirs))
        scale = len(atoms) if getter == "get_potential_energy" else 1
        np.testing.assert_allclose(found, expected, rtol=0, atol=scale * tolerance)


def in_lammps(path, atoms, commands="run 0", **how):
    elements = sorted(set(atoms.symbols))
    data = path.with_suffix(".data")
    ase.io.write(data, atoms, format="lammps-data", specorder=elements, masses=True)
    script = SCRIPT.replace("${elements}", " ".join(elements)) + commands
    return Run(script, "xp", model=path, data=data, **how)


def assert_same_in_lammps(path, theirs, atoms, tolerance, **how):
    run = in_lammps(path, atoms, **how)
    np.testing.assert_allclose(run.last_frame()[:, 1:], theirs.get_forces(atoms), 0, tolerance)
    energy = theirs.get_potential_energy(atoms)
    assert run.thermo()[0, 1] == pytest.approx(energy, abs=len(atoms) * tolerance)
