import json
import os
import random
import re
import subprocess
import sys

import models
import numpy as np
import pytest
import torch
import torch.nn.functional as F
import xp_kokkos as xp
from reference import (
    CUTOFF,
    ELEMENTS,
    assert_agrees,
    assert_converts,
    converted,
    crystal,
    in_torch,
    summed,
)

SINGLE, DOUBLE = torch.float32, torch.float64
VIEW, ALONE = "it is a view of an array in memory", "it has nothing to be fused with"
IN_BOTH_DTYPES = ["SchNet", "PaiNN", "Convolution", "EdgeAttention"]
OTHERS = ["SymmetryFunctions", "TensorNet", "GatedGraph", "Transformer", "Classical"]


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, SINGLE) for name in IN_BOTH_DTYPES] + [(n, DOUBLE) for n in IN_BOTH_DTYPES + OTHERS],
    ids=str,
)
def test_a_saved_model_agrees_with_pytorch(name, dtype, tmp_path):
    model = getattr(models, name)().to(dtype).eval()
    xp.Potential.from_torch(model, cutoff=CUTOFF, elements=ELEMENTS).save(tmp_path / "model.xp")
    potential = xp.Potential.load(tmp_path / "model.xp")
    assert potential.dtype == (xp.float32 if dtype == SINGLE else xp.float64)
    for structure in (crystal(), crystal(atoms=70, seed=1)):
        assert_agrees(potential, model, dtype, structure)
    if name in IN_BOTH_DTYPES:
        # A lone step whose result is on the atoms, such as a count of edges, is best as one call.
        for shape, reason in re.findall("([^:]*)# not streamed: (.*)", str(potential)):
            assert reason == VIEW or (reason == ALONE and "edges" not in shape)


WITHOUT_TORCH = """
import json, sys
import xp_kokkos as xp
types, positions, cell = json.load(sys.stdin)
found = xp.Potential.load(sys.argv[1])(types, positions, cell=cell)
print(json.dumps([found.energies.tolist(), found.forces.tolist(), "torch" in sys.modules]))
"""


def test_a_saved_model_runs_without_pytorch(tmp_path):
    model = models.SchNet().double()
    converted(model).save(tmp_path / "model.xp")
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", WITHOUT_TORCH, tmp_path / "model.xp"],
        input=json.dumps([each.tolist() for each in crystal()]).encode(),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    *found, has_torch = json.loads(printed)
    assert not has_torch
    for ours, theirs in zip(found, in_torch(model, crystal()), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12)


def test_frame_and_atom_parameters_reach_the_model():
    def energy(types, centres, neighbours, vectors, of_frame, of_atoms):
        terms = torch.exp(-of_frame[1] * vectors.norm(dim=1)) * of_atoms[neighbours, 2]
        return summed(terms, centres, types) * of_atoms[:, 0] + of_frame[0] / len(of_atoms)

    assert_agrees(
        converted(energy, frame_parameters=2, atom_parameters=3),
        energy,
        frame_parameters=[0.3, 0.7],
        atom_parameters=np.random.default_rng(0).normal(size=(11, 3)).tolist(),
    )


def test_slices_hold_at_sizes_beyond_any_that_the_conversion_saw():
    def energy(types, *_):
        x = torch.arange(len(types), dtype=DOUBLE)
        x[:1500] *= 2
        x[-1200:] += 1
        x[1300:] = len(x[:1400]) + len(x[1100:]) + x[:1600].sum()
        return x

    types = torch.zeros(1700, dtype=torch.int64)
    found = converted(energy)(types.tolist(), [[4.0 * k, 0, 0] for k in range(len(types))])
    assert found.energies.tolist() == energy(types).tolist()


def test_a_model_may_write_into_its_arguments():
    def energy(types, centres, neighbours, vectors):
        vectors *= 2
        types += 1
        return summed(vectors.norm(dim=1), centres, types) * types

    assert_converts(energy)


@pytest.mark.parametrize("context", [torch.no_grad, torch.inference_mode])
def test_the_caller_may_have_turned_gradients_off(context):
    model = models.SchNet().double()
    with context():
        potential = converted(model)
    assert_agrees(potential, model)


def test_a_custom_function_has_gradients_only_where_its_caller_does():
    def energy(types, centres, neighbours, vectors):
        r = vectors.norm(dim=1)
        with torch.no_grad():
            scale = models.Cube.apply(r)
        again = torch.utils.checkpoint.checkpoint(torch.sin, r, use_reentrant=False)
        return summed(models.Cube.apply(1 / r) * scale + again, centres, types)

    assert_converts(energy)


def test_a_model_may_do_anything_with_its_constants():
    weights, cache = torch.randn(3, 3, dtype=DOUBLE), {}

    def energy(types, centres, neighbours, vectors):
        if "axes" not in cache:
            cache["axes"] = torch.linalg.eigh(weights + weights.T).eigenvectors
        scale = float(weights.max().lgamma()) if weights.sum() != 0 else weights.tolist()[0][0]
        return summed((vectors @ cache["axes"])[:, 0].cos() * scale, centres, types)

    assert_converts(energy)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_model_that_is_to_be_compiled_is_traced_as_it_is_written():
    def compiler(*_):
        raise AssertionError("the conversion ran a compiler")

    model = models.SchNet().double()
    assert_agrees(converted(torch.compile(model, backend=compiler)), model)


def test_an_exported_model_converts():
    model = models.SchNet().double()
    example = (
        torch.zeros(5).long(),
        torch.zeros(8).long(),
        torch.ones(8).long(),
        torch.ones(8, 3).double(),
    )
    model.forward = lambda t, i, j, v: summed(model.embedding(t)[j, 0] * v.norm(dim=1), i, t)
    sizes = [{0: torch.export.Dim.DYNAMIC}] * 4
    exported = torch.export.export(model, example, dynamic_shapes=sizes).module()
    assert_agrees(converted(exported), model)


# Each takes two arrays of edges by 4 features, and the graph, and gives another.
STEPS = [
    lambda a, b, t, i, j: a * b,
    lambda a, b, t, i, j: torch.where(a > 0.1, b, a),
    lambda a, b, t, i, j: (a + b)[:, [3, 0, 0, 1]],
    lambda a, b, t, i, j: torch.cat([a[:, 1:], b[:, :1]], dim=1),
    lambda a, b, t, i, j: (a.view(-1, 2, 2) @ b.reshape(-1, 2, 2).mT).flatten(1),
    lambda a, b, t, i, j: torch.einsum("ea,eb,ec->ea", a, b, b),
    lambda a, b, t, i, j: F.pad(torch.linalg.cross(a[:, :3], b[:, 1:]), (1, 0), value=0.5),
    lambda a, b, t, i, j: F.layer_norm(a, (4,), eps=0.1) + b.softmax(1),
    lambda a, b, t, i, j: F.gelu(a).cumsum(1) - b.erfc(),
    lambda a, b, t, i, j: a.sort(1).values + b.logsumexp(1, keepdim=True),
    lambda a, b, t, i, j: summed(a, i, t)[j] / 4 + b,
    lambda a, b, t, i, j: a.new_zeros(len(t), 4).index_reduce(0, j, a, "mean")[i] * b,
    lambda a, b, t, i, j: a - b.sum(0) / (len(b) + 1),
    lambda a, b, t, i, j: a.index_put((t[j] == 1,), b[t[j] == 1].exp()),
    lambda a, b, t, i, j: (u := a.clone(), u[:, 1:3].add_(b[:, :2]), u.T[0].neg_())[0],
    lambda a, b, t, i, j: a.detach() * b.clamp(-0.5, 0.5),
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(10))
def test_random_compositions_agree_with_pytorch(seed):
    weights = torch.randn(2, 3, 4, dtype=DOUBLE)

    def energy(types, centres, neighbours, vectors):
        rng, values = random.Random(seed), list(torch.sin(vectors @ weights + 1))
        for step in rng.choices(STEPS, k=8):
            values.append(step(values[-1], rng.choice(values), types, centres, neighbours).tanh())
        return summed(sum(values[2:]).square().sum(1), centres, types)

    assert_converts(energy)
