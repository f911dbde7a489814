"""SevenNet-0 with its real weights, beside its own calculator, in ASE and in LAMMPS."""

import re

import numpy as np
import pytest
from ase.build import bulk
from ase.filters import FrechetCellFilter
from ase.optimize import BFGS
from comparing import (
    alloy,
    assert_same_in_lammps,
    assert_same_results,
    converted,
    in_lammps,
    needs_lammps,
    refusal,
)
from sevenn.calculator import SevenNetCalculator
from xp_kokkos.ase import Calculator

pytestmark = pytest.mark.filterwarnings("ignore")
MIXED = ["Li", "O", "Si", "Fe", "Au"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return converted("sevennet", "7net-0", tmp_path_factory.mktemp("sevennet"))


@pytest.fixture(scope="module")
def theirs():
    return SevenNetCalculator("7net-0", device="cpu")


@pytest.mark.parametrize("elements", [["Si"], MIXED])
def test_forces_and_stress(model, theirs, elements):
    assert len(Calculator(model).potential.elements) == 89
    assert_same_results(model, theirs, alloy(elements, repeat=(2, 2, 2)), 1e-4)


def test_every_step_on_the_edges_streams(model):
    single_calls = re.findall(r"^%.*edges.*not streamed.*", str(Calculator(model).potential), re.M)
    assert single_calls == []


def test_silicon_relaxes_to_the_same_lattice_constant(model, theirs):
    constants = []
    for calculator in (Calculator(model), theirs):
        atoms = bulk("Si", "diamond", a=5.3, cubic=True)
        atoms.calc = calculator
        assert BFGS(FrechetCellFilter(atoms), logfile=None).run(fmax=1e-4, steps=50)
        constants.append(atoms.get_volume() ** (1 / 3))
    print(f"The lattice constants are {constants[0]:.5f} and {constants[1]:.5f} A.")
    assert constants[0] == pytest.approx(constants[1], abs=1e-4)
    assert constants[0] == pytest.approx(5.46, abs=0.02)


@needs_lammps
@pytest.mark.parametrize(("ranks", "kokkos"), [(1, False), (2, False), (2, True)])
def test_the_forces_in_lammps(model, theirs, ranks, kokkos):
    assert_same_in_lammps(model, theirs, alloy(MIXED), 1e-4, ranks=ranks, kokkos=kokkos)


@needs_lammps
def test_lammps_conserves_energy_and_loads_no_framework(model, monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "files")
    atoms = bulk("Si", "diamond", a=5.46, cubic=True) * (2, 2, 2)
    commands = "velocity all create 1000 1\nfix 1 all nve\ntimestep 0.001\nthermo 10\nrun 300"
    run = in_lammps(model, atoms, commands, ranks=2)
    libraries = set(re.findall(r"file=(\S+) ", run.output))
    assert any("xpplugin" in name for name in libraries)
    assert [name for name in libraries if re.search("libpython|torch|libc10", name)] == []
    thermo = run.thermo()
    drift = np.ptp(thermo[:, 2]) / len(atoms)
    print(f"The total energy stays within {drift:.1e} eV/atom.")
    assert thermo[-1, 0] == 300
    assert np.ptp(thermo[:, 1]) / len(atoms) > 0.05
    assert drift < 2e-4


def test_a_model_with_several_modalities(tmp_path, capsys):
    assert "R2SCAN" in refusal(capsys, "sevennet", "7net-mf-0", tmp_path)
    path = converted("sevennet", "7net-mf-0", tmp_path, "--head", "R2SCAN")
    theirs = SevenNetCalculator("7net-mf-0", device="cpu", modal="R2SCAN")
    assert_same_results(path, theirs, alloy(MIXED), 1e-4)


def test_what_cannot_be_converted_is_named(tmp_path, capsys):
    assert "7net-0" in refusal(capsys, "sevennet", "7net-none", tmp_path)
    assert "only in float32" in refusal(capsys, "sevennet", "7net-0", tmp_path, "--float64")
    assert "no heads" in refusal(capsys, "sevennet", "7net-0", tmp_path, "--head", "PBE")
    (tmp_path / "broken.pth").write_bytes(b"PK\x03\x04")
    message = refusal(capsys, "sevennet", tmp_path / "broken.pth", tmp_path)
    assert "cannot load" in message
    assert "can run code" in message
