"""Code that others wrote against the Array API, where it is installed."""

import importlib
import os

import numpy as np
import pytest
import xp_kokkos as xp
from xp_kokkos import deepmd as adapter

os.environ["SCIPY_ARRAY_API"] = "1"  # before SciPy is imported
DATA = np.random.default_rng(0).normal(size=(30, 4))


def test_scipy():
    special = pytest.importorskip("scipy.special")
    found = special.logsumexp(xp.asarray(DATA), axis=1)
    assert isinstance(found, xp.Array)
    np.testing.assert_allclose(found, special.logsumexp(DATA, axis=1), 1e-13)


def test_scikit_learn():
    sklearn = pytest.importorskip("sklearn")
    rbf_kernel = importlib.import_module("sklearn.metrics.pairwise").rbf_kernel
    with sklearn.config_context(array_api_dispatch=True):
        found = rbf_kernel(xp.asarray(DATA))
    assert isinstance(found, xp.Array)
    np.testing.assert_allclose(found, rbf_kernel(DATA), 1e-12)


@pytest.mark.parametrize(
    "descriptor",
    [{"type": "se_e2_a", "sel": [20, 30]}, {"type": "dpa1", "sel": 40, "attn": 6, "attn_layer": 2}],
    ids=["se_e2_a", "dpa1"],
)
def test_deepmd_gives_numpys_energies_and_pytorchs_forces(descriptor):
    torch = pytest.importorskip("torch")
    get_model = pytest.importorskip("deepmd.pt.model.model").get_model
    portable_model = importlib.import_module("deepmd.dpmodel.model.base_model").BaseModel
    adapter.install()
    theirs = get_model(
        {
            "type_map": ["O", "H"],
            "fitting_net": {"neuron": [9, 9], "seed": 1},
            "descriptor": descriptor
            | {"rcut": 4.0, "rcut_smth": 0.5, "neuron": [4, 8], "axis_neuron": 3, "seed": 1},
        }
    )
    portable = portable_model.deserialize(theirs.serialize())
    coord = np.random.default_rng(2).uniform(0, 7, (1, 24, 3))
    types, box = np.arange(24)[None] % 2, 7 * np.eye(3).reshape(1, 9)
    forces = theirs(*map(torch.tensor, (coord, types, box)))["force"].detach().numpy()

    tape = xp.Tape()
    x = tape.leaf(xp.asarray(coord))
    found = portable.call(x, xp.asarray(types), xp.asarray(box))
    tape.backward(found["energy"])
    np.testing.assert_allclose(
        found["atom_energy"].detach(), portable.call(coord, types, box)["atom_energy"], 1e-11
    )
    assert np.abs(forces).max() > 1e-5
    np.testing.assert_allclose(-x.grad, forces, 0, 1e-10 * np.abs(forces).max())


def test_the_deepmd_adapter_routes_only_xp_arrays():
    helpers = pytest.importorskip("deepmd.dpmodel.array_api")
    adapter.install()
    adapter.install()
    for library in (xp, np):
        ids, values = library.asarray([1, 1]), library.asarray([2.0, 3.0])
        assert helpers.xp_add_at(library.zeros(2), ids, values).tolist() == [0, 5]
        assert helpers.xp_maximum_at(library.zeros(2), ids, values).tolist() == [0, 3]
        assert helpers.xp_bincount(ids, minlength=3).tolist() == [0, 2, 0]
    # The loop that it replaces would have failed at the second index, and in other words.
    with pytest.raises(IndexError, match="xp::add_at"):
        helpers.xp_add_at(xp.zeros(2), xp.asarray([0, 2]), xp.ones(2))
