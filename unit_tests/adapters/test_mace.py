"""Small MACE models of several kinds, beside MACE's own calculator."""

import mace  # noqa: F401  # It must come before e3nn.

# isort: split
import numpy as np
import pytest
import torch
from comparing import (
    alloy,
    assert_same_in_lammps,
    assert_same_results,
    converted,
    needs_lammps,
    refusal,
)
from e3nn.o3 import Irreps
from e3nn.util import jit
from mace import modules
from mace.calculators import MACECalculator

pytestmark = pytest.mark.filterwarnings("ignore")
ELEMENTS = ["H", "O", "Si"]
VARIANTS = {
    "plain": {"kind": modules.MACE, "interaction_cls_first": modules.RealAgnosticInteractionBlock},
    "repulsive": {"pair_repulsion": True, "distance_transform": "Agnesi"},
    "density": {
        "interaction_cls": modules.RealAgnosticDensityResidualInteractionBlock,
        "interaction_cls_first": modules.RealAgnosticDensityInteractionBlock,
    },
    "nonlinear": {"interaction_cls": modules.RealAgnosticResidualNonLinearInteractionBlock},
    "wide": {"hidden_irreps": Irreps("32x0e + 32x1o"), "max_ell": 3},
}


def saved(folder, kind=modules.ScaleShiftMACE, **changes):
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    settings = {
        "r_max": 4.0,
        "num_bessel": 6,
        "num_polynomial_cutoff": 5,
        "max_ell": 2,
        "interaction_cls": modules.RealAgnosticResidualInteractionBlock,
        "interaction_cls_first": modules.RealAgnosticResidualInteractionBlock,
        "num_interactions": 2,
        "num_elements": 3,
        "atomic_numbers": [1, 8, 14],
        "atomic_energies": np.array([-1.0, -2.0, -3.0]),
        "hidden_irreps": Irreps("8x0e + 8x1o"),
        "MLP_irreps": Irreps("4x0e"),
        "gate": torch.nn.functional.silu,
        "correlation": 3,
        "avg_num_neighbors": 4.0,
    }
    if kind is modules.ScaleShiftMACE:
        settings |= {"atomic_inter_scale": 3.0, "atomic_inter_shift": 0.5}
    torch.save(kind(**settings | changes), folder / "mace.model")
    return folder / "mace.model"


def calculator(path, **options):
    return MACECalculator(model_paths=str(path), device="cpu", default_dtype="float64", **options)


@pytest.mark.parametrize("variant", VARIANTS)
def test_forces_and_stress(tmp_path, variant):
    model = saved(tmp_path, **VARIANTS[variant])
    assert_same_results(
        converted("mace", model, tmp_path), calculator(model), alloy(ELEMENTS), 1e-9
    )


def test_a_compiled_model_in_float32(tmp_path):
    model = saved(tmp_path)
    jit.compile(torch.load(model)).save(tmp_path / "compiled.model")
    path = converted("mace", tmp_path / "compiled.model", tmp_path, "--float32")
    assert_same_results(path, calculator(model), alloy(ELEMENTS), 1e-5)


def test_a_model_with_two_heads(tmp_path, capsys):
    model = saved(
        tmp_path,
        heads=["pbe", "scan"],
        atomic_energies=np.arange(6.0).reshape(2, 3),
        atomic_inter_scale=[1.0, 2.0],
        atomic_inter_shift=[0.0, 0.3],
    )
    assert "pbe, scan" in refusal(capsys, "mace", model, tmp_path)
    path = converted("mace", model, tmp_path, "--head", "scan")
    assert_same_results(path, calculator(model, head="scan"), alloy(ELEMENTS), 1e-9)


@needs_lammps
@pytest.mark.parametrize("variant", ["repulsive", "wide"])
def test_two_ranks_of_lammps(tmp_path, variant):
    model = saved(tmp_path, **VARIANTS[variant])
    path = converted("mace", model, tmp_path)
    assert_same_in_lammps(path, calculator(model), alloy(ELEMENTS), 1e-9, ranks=2)


def test_tables(tmp_path):
    model = saved(tmp_path)
    path = converted("mace", model, tmp_path, "--tables")
    assert_same_results(path, calculator(model), alloy(ELEMENTS), 1e-5)


def test_what_is_no_mace_is_named(tmp_path, capsys):
    assert "is no file" in refusal(capsys, "mace", tmp_path / "absent.model", tmp_path)
    torch.save(torch.nn.Linear(2, 2), tmp_path / "other.model")
    assert "holds a Linear" in refusal(capsys, "mace", tmp_path / "other.model", tmp_path)


def test_a_file_can_run_code_whatever_its_suffix(tmp_path, capsys):
    torch.save(torch.nn.Linear(2, 2), tmp_path / "other.yaml")
    assert "can run code" in refusal(capsys, "mace", tmp_path / "other.yaml", tmp_path)
