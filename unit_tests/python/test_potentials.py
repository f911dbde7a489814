"""The neighbour search, potentials, the ASE calculator and the converter."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import ase.io
import numpy as np
import pytest
import xp_kokkos as xp
from ase.build import bulk, molecule
from ase.calculators.calculator import PropertyNotImplementedError
from ase.calculators.fd import calculate_numerical_stress
from ase.calculators.lj import LennardJones
from ase.neighborlist import neighbor_list
from xp_kokkos import convert
from xp_kokkos.ase import Calculator

ROOT = Path(__file__).resolve().parents[2]
WATER = ROOT / "examples/water"
CUTOFF = 6.0


def to_numpy(x):
    return np.from_dlpack(x, device="cpu", copy=True)


def lennard_jones(types, centres, neighbours, vectors):
    def pair(squared):
        return 0.04 * ((9 / squared) ** 6 - (9 / squared) ** 3)

    energies = pair(xp.sum(vectors**2, axis=1)) - pair(CUTOFF**2)
    return xp.segment_sum(energies / 2, centres, types.shape[0])


@pytest.fixture(scope="module")
def argon():
    return xp.Potential.capture(lennard_jones, cutoff=CUTOFF, elements=["Ne", "Ar"])


def crystal(pbc=True):
    atoms = bulk("Ar", a=4.8) * (2, 3, 2)
    atoms.rattle(0.1, seed=1)
    atoms.pbc = pbc
    return atoms


def water():
    return ase.io.read(WATER / "water.data", format="lammps-data", atom_style="atomic")


@pytest.mark.parametrize("pbc", [True, False, (True, False, True)])
def test_the_search_finds_the_neighbours_that_ase_does(pbc, device):
    atoms = crystal(pbc)
    x = xp.asarray(atoms.positions, device=device)
    graph = xp.NeighbourGraph.from_positions(
        x, 7.0, cell=atoms.cell.array.tolist(), periodic=atoms.pbc
    )

    def listed(*parts):
        return sorted(np.column_stack(parts).round(8).tolist())

    found = map(to_numpy, (graph.centres, graph.neighbours, graph.vectors))
    assert listed(*found) == listed(*neighbor_list("ijD", atoms, 7.0))


def test_mistakes_in_a_search():
    x = np.zeros((1, 3))
    with pytest.raises(ValueError, match="one flag or three"):
        xp.NeighbourGraph.from_positions(x, 1, cell=np.eye(3), periodic=(True, False))
    with pytest.raises(ValueError, match="needs a cell"):
        xp.NeighbourGraph.from_positions(x, 1, periodic=True)
    with pytest.raises(ValueError, match="too many edges"):
        xp.NeighbourGraph.from_positions(x, 5, cell=np.eye(3), max_edges=10)


def test_an_optional_argument_reports_its_fault():
    with pytest.raises(xp.Error):
        xp.clip(xp.arange(3), min=[2**70])
    with pytest.raises(xp.Error):
        xp.NeighbourGraph.from_positions(np.zeros((1, 3)), 1, cell=[[1, 0, 0], [0, 1]])


def test_a_molecule_without_a_cell_and_the_objects_of_ase():
    potential = xp.Potential.load(WATER / "water.xp")
    atoms = molecule("H2O")
    atoms.calc = Calculator(potential)
    forces = atoms.get_forces()
    atoms.cell = [20, 20, 20]
    for types in (atoms.symbols, np.array(atoms.symbols), [potential.type_of(s) for s in "OHH"]):
        found = potential(types, atoms.positions, cell=atoms.cell)
        np.testing.assert_allclose(np.asarray(found.forces.to_device("cpu")), forces, 0, 1e-12)
    atoms.positions[1] = atoms.positions[2]
    with pytest.warns(RuntimeWarning, match="not finite"):
        atoms.get_forces()


@pytest.mark.parametrize("pbc", [True, (False, True, True)])
def test_the_calculator_matches_the_one_of_ase(argon, pbc, device):
    ours, theirs = crystal(pbc), crystal(pbc)
    ours.calc = Calculator(argon, device=device)
    theirs.calc = LennardJones(epsilon=0.01, sigma=3, rc=CUTOFF)
    for name in ("potential_energy", "potential_energies", "forces", "stress", "stresses"):
        found, expected = (getattr(atoms, f"get_{name}")() for atoms in (ours, theirs))
        np.testing.assert_allclose(found, expected, 1e-10, 1e-14, err_msg=name)


def test_the_calculator_runs_where_new_arrays_are_made(argon):
    assert Calculator(argon).device == xp.zeros(1).device
    with pytest.raises(ValueError, match="tpu"):
        Calculator(argon, device="tpu")


def test_a_potential_takes_names_lists_and_graphs(argon, tmp_path):
    argon.save(tmp_path / "argon.xp")
    loaded = xp.Potential.load(tmp_path / "argon.xp")
    assert (loaded.cutoff, loaded.elements, loaded.dtype) == (CUTOFF, ["Ne", "Ar"], xp.float64)
    x = [[0, 0, 0], [3.1, 0, 0]]
    expected = 0.04 * ((3 / 3.1) ** 12 - (3 / 3.1) ** 6 - 0.5**12 + 0.5**6)
    graph = xp.NeighbourGraph.from_positions(xp.asarray(x, dtype=xp.float64), CUTOFF)
    for found in (loaded(["Ar", "Ne"], x), loaded(np.array([1, 0]), graph)):
        assert float(found.energy) == pytest.approx(expected, 1e-12)
        assert found.atom_virial is None
    with pytest.raises(ValueError, match="no atom type 'Xe'"):
        loaded(["Ar", "Xe"], x)
    with pytest.raises(xp.ShapeError, match="one energy for each atom"):
        xp.Potential.capture(lambda *edges: xp.sum(edges[3]), cutoff=3, elements=["H"])
    with pytest.raises(ZeroDivisionError):
        xp.Potential.capture(lambda *edges: 1 / 0, cutoff=3, elements=["H"])


def test_the_calculator_follows_parameters_and_names():
    def energy(types, centres, neighbours, vectors, frame, each):
        return frame[0] * each[:, 0]

    settings = {"cutoff": 2, "elements": ["OW", "HW"], "frame_parameters": 1, "atom_parameters": 1}
    potential = xp.Potential.capture(energy, **settings)
    atoms = molecule("H2O")
    atoms.calc = Calculator(potential)
    with pytest.raises(ValueError, match="no one element H; it has OW HW"):
        atoms.get_forces()
    atoms.calc = Calculator(potential, elements={"O": "OW", "H": "HW"})
    with pytest.raises(ValueError, match="needs frame_parameters"):
        atoms.get_forces()
    atoms.info["fparam"], atoms.arrays["aparam"] = np.array([2.0]), np.array([1.0, 2, 3])
    assert atoms.get_potential_energy() == 12
    atoms.info["fparam"][0] = 3
    assert atoms.get_potential_energy() == 18
    with pytest.raises(PropertyNotImplementedError):
        atoms.get_stress()


def test_default_frame_parameters_are_saved_and_can_be_overruled(tmp_path):
    def energy(types, centres, neighbours, vectors, frame):
        return frame[0] * frame[1] * xp.ones_like(types, dtype=xp.float64)

    settings = {"cutoff": 2, "elements": ["O"], "frame_parameters": 2}
    xp.Potential.capture(energy, default_frame_parameters=[2, 3], **settings).save(
        tmp_path / "a.xp"
    )
    potential = xp.Potential.load(tmp_path / "a.xp")
    assert float(potential(["O"], [[0.0, 0, 0]]).energy) == 6
    assert float(potential(["O"], [[0.0, 0, 0]], frame_parameters=[4.0, 5.0]).energy) == 20
    with pytest.raises(ValueError, match="not as many as it takes"):
        xp.Potential.capture(energy, default_frame_parameters=[2], **settings)
    with pytest.raises(ValueError, match="must be finite"):
        xp.Potential.capture(energy, default_frame_parameters=[2, np.nan], **settings)


def find_program():
    """It lies beside this Python if that has a wheel, and else in the build folder."""
    places = Path(sys.executable).parent, Path(xp.__file__).parents[2] / "apps"
    found = shutil.which("xp_potential", path=":".join(map(str, places)))
    return found or pytest.skip("xp_potential has not been built")


def test_the_shipped_potential_is_the_same_in_ase_and_in_the_program(tmp_path):
    atoms = water()
    atoms.calc = Calculator(WATER / "water.xp")
    ase.io.write(tmp_path / "in.extxyz", atoms.copy())
    command = [find_program(), WATER / "water.xp", "in.extxyz", "--output", "out.extxyz"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    written = ase.io.read(tmp_path / "out.extxyz")
    atoms.positions = written.positions
    for name in ("potential_energy", "potential_energies", "forces", "stress"):
        found, expected = (getattr(each, f"get_{name}")() for each in (written, atoms))
        np.testing.assert_allclose(found, expected, 0, 1e-9, err_msg=name)
    np.testing.assert_allclose(atoms.get_stress(), calculate_numerical_stress(atoms, 1e-5), 0, 1e-7)


def test_the_converter(tmp_path, capsys):
    model, saved = str(ROOT / "examples/deepmd/water.yaml"), str(tmp_path / "model.xp")
    assert convert.main(["deepmd", model, saved, "--tables"]) == 0
    assert "with tables" in capsys.readouterr().out
    exact, tabulated = (Calculator(path).get_forces(water()) for path in (model, saved))
    np.testing.assert_allclose(tabulated, exact, 0, 1e-6)
    assert convert.main(["deepmd", str(tmp_path / "absent.yaml"), saved]) == 1
    assert "absent.yaml: cannot open" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        convert.main(["deepmd", saved, saved])


def run_example(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(WATER / name), run_name="__main__")


def test_the_tutorial_learns_from_labels_and_runs_in_ase(tmp_path, monkeypatch, capsys):
    system = tmp_path / "system"
    (system / "set.000").mkdir(parents=True)
    frames = [molecule("H2O", vacuum=1.3, pbc=True) for _ in range(4)]
    for seed, atoms in enumerate(frames):
        atoms.rattle(0.05, seed=seed)
        atoms.calc = Calculator(WATER / "water.xp")
    labels = {"coord": "positions", "box": "cell", "energy": "potential_energy", "force": "forces"}
    for name, getter in labels.items():
        np.save(
            system / f"set.000/{name}.npy",
            [np.ravel(getattr(a, f"get_{getter}")()) for a in frames],
        )
    (system / "type.raw").write_text("0 1 1")
    (system / "type_map.raw").write_text("O H")

    errors = []
    for steps in (0, 150):
        run_example(monkeypatch, "train.py", system, system, tmp_path / "own.xp", "--steps", steps)
        errors.append(float(capsys.readouterr().out.split("RMSE: ")[1].split()[0]))
    assert errors[1] < errors[0] / 2

    run_example(monkeypatch, "dynamics.py", "--steps", 10)
    totals = [float(line.split()[-2]) for line in capsys.readouterr().out.splitlines()]
    assert len(totals) == 2 and np.ptp(totals) < 0.02
