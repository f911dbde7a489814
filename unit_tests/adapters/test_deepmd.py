"""Small models of DeePMD-kit's graph form, in each of its files, beside its own calculator."""

import importlib

import numpy as np
import pytest
import torch
import xp_kokkos as xp
from comparing import (
    alloy,
    assert_same_in_lammps,
    assert_same_results,
    converted,
    needs_lammps,
    refusal,
)
from deepmd.calculator import DP
from deepmd.dpmodel.utils.serialization import save_dp_model
from deepmd.utils.argcheck import model_args

pytestmark = pytest.mark.filterwarnings("ignore")
ELEMENTS = ["O", "H"]
SHARED = {"precision": "float64", "seed": 1}
DPA4 = {"rcut": 4.0, "channels": 8, "lmax": 2, "n_blocks": 2, "n_radial": 4}
MODELS = {
    "dpa4": {"type": "dpa4", "descriptor": DPA4},
    "dpa4 with ZBL": {"type": "dpa4", "descriptor": DPA4, "bridging_method": "ZBL"},
    "dpa4c": {"descriptor": {"type": "dpa4c", "rcut": 4.0}},
    "excluded pairs": {
        "descriptor": {"type": "dpa4c", "rcut": 4.0},
        "pair_exclude_types": [[1, 1]],
    },
}


def saved(folder, given, backend="pt_expt", **fitting):
    """Returns a training checkpoint, and the model in it."""
    settings = model_args().normalize_value(
        given
        | {"type_map": ELEMENTS, "descriptor": given["descriptor"] | SHARED}
        | {"fitting_net": SHARED | {"neuron": [8]} | fitting}
    )
    module = "deepmd.pt.model.model" if backend == "pt" else "deepmd.pt_expt.model"
    model = importlib.import_module(module).get_model(settings)
    torch.manual_seed(0)
    with torch.no_grad():
        for weights in filter(torch.is_floating_point, model.parameters()):
            weights += 0.2 * torch.randn_like(weights)
    wrapper = importlib.import_module(f"deepmd.{backend}.train.wrapper").ModelWrapper
    torch.save({"model": wrapper(model, model_params=settings).state_dict()}, folder / "model.pt")
    return folder / "model.pt", model


def water():
    return alloy(ELEMENTS, a=4.0)


@pytest.mark.parametrize("name", MODELS)
def test_forces_and_stress(tmp_path, name):
    model, _ = saved(tmp_path, MODELS[name])
    assert_same_results(converted("deepmd", model, tmp_path), DP(model), water(), 1e-9)


def test_a_checkpoint_of_the_other_pytorch_back_end(tmp_path):
    model, _ = saved(tmp_path, MODELS["dpa4"], backend="pt")
    assert_same_results(converted("deepmd", model, tmp_path), DP(model), water(), 1e-9)


@pytest.mark.parametrize("suffix", [".yaml", ".dp"])
def test_the_portable_files_in_float32(tmp_path, capsys, suffix):
    model, inner = saved(tmp_path, MODELS["dpa4c"])
    save_dp_model(str(model.with_suffix(suffix)), {"model": inner.serialize()})
    path = converted("deepmd", model.with_suffix(suffix), tmp_path, "--float32")
    assert "can run code" not in capsys.readouterr().err
    assert xp.Potential.load(path).dtype == xp.float32
    assert_same_results(path, DP(model), water(), 1e-5)


def test_frame_and_atom_parameters(tmp_path):
    model, _ = saved(tmp_path, MODELS["dpa4c"], numb_fparam=2, numb_aparam=1)
    atoms = water()
    atoms.info["fparam"] = np.array([0.3, -1.0])
    atoms.info["aparam"] = atoms.arrays["aparam"] = np.linspace(0, 1, len(atoms))[:, None]
    assert_same_results(converted("deepmd", model, tmp_path), DP(model), atoms, 1e-9)


def test_default_frame_parameters(tmp_path):
    model, _ = saved(tmp_path, MODELS["dpa4c"], numb_fparam=2, default_fparam=[0.5, -2.0])
    assert_same_results(converted("deepmd", model, tmp_path), DP(model), water(), 1e-9)


@needs_lammps
@pytest.mark.parametrize("name", ["dpa4", "dpa4c"])
def test_two_ranks_of_lammps(tmp_path, name):
    model, _ = saved(tmp_path, MODELS[name])
    assert_same_in_lammps(converted("deepmd", model, tmp_path), DP(model), water(), 1e-9, ranks=2)


def test_a_model_without_the_graph_form_is_named(tmp_path, capsys):
    model, _ = saved(tmp_path, {"descriptor": {"type": "se_e3", "sel": [8, 8]}})
    assert "graph" in refusal(capsys, "deepmd", model, tmp_path)


def test_a_term_that_only_the_settings_show_is_refused(tmp_path, capsys):
    model, inner = saved(tmp_path, MODELS["dpa4c"])
    whole = {"model": inner.serialize(), "model_def_script": {"use_srtab": "table.txt"}}
    save_dp_model(str(model.with_suffix(".yaml")), whole)
    assert "sets use_srtab" in refusal(capsys, "deepmd", model.with_suffix(".yaml"), tmp_path)


def test_tables_for_an_embedding_network(tmp_path):
    descriptor = {"type": "se_atten_v2", "rcut": 4.0, "sel": 60, "attn_layer": 0}
    model, _ = saved(tmp_path, {"descriptor": descriptor | {"neuron": [25, 50, 100]}})
    assert_same_results(converted("deepmd", model, tmp_path, "--tables"), DP(model), water(), 1e-5)
