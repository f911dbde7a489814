import contextlib
import inspect
from typing import NamedTuple

import models
import pytest
import torch
import torch.nn.functional as F
import xp_kokkos as xp
from reference import assert_agrees, assert_converts, converted, summed
from torch import Tensor, nn

if not hasattr(torch.jit, "script"):
    pytest.skip("this PyTorch has no TorchScript", allow_module_level=True)

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning"
)

EXAMPLE = (
    torch.arange(5) % 3,
    torch.arange(14) // 3,
    torch.arange(14) % 5,
    torch.ones(14, 3).double(),
)


class Edges(NamedTuple):
    lengths: Tensor
    units: Tensor


def edges_of(vectors: Tensor, power: float = 1.0):
    r = torch.norm(vectors, dim=1) ** power
    return Edges(r, vectors / r[:, None])


def scatter(terms: Tensor, index: Tensor, count: int, start: Tensor | None = None):
    shape = list(terms.shape)
    shape[0] = count
    if start is None:
        start = torch.zeros(shape, dtype=terms.dtype, device=terms.device)
    return start.index_add_(0, index, terms)


@torch.jit.ignore
def in_python(x: Tensor) -> Tensor:
    return x.cos()


class Scripted(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleDict({"a": nn.Linear(3, 3), "b": nn.LayerNorm(3)})
        self.scales = [0.5, 2.0]

    def forward(self, types: Tensor, centres: Tensor, neighbours: Tensor, vectors: Tensor):
        assert vectors.dim() == 2 and vectors.shape[0] == len(centres), "a wrong shape"
        data = {"edges": edges_of(vectors).units, "unused": vectors}
        data.pop("unused")
        data.update({"r": edges_of(vectors).lengths})
        for _, layer in self.layers.items():
            data["edges"] = F.silu(layer(data["edges"]))
        terms = [data["r"] * float(len(data))]
        for k in range(1, 5, 2):
            terms.append(data["edges"][:, k // 2] ** k * self.scales[k // 2])
        terms.reverse()
        with torch.no_grad():
            scale = data["r"].sin()
        if vectors.dtype == torch.float64:
            scale = scale + terms[0]
        total = torch.stack([each * scale for each in terms], -1).sum(-1).to(vectors.dtype)
        total = total / torch.tensor([len(types)], dtype=torch.float64) * (len(types) - 0.5)
        return scatter(F.normalize(vectors)[:, 0] * total, centres, types.size(0)) / len(types)


class Traceable(models.SchNet):
    def forward(self, types, centres, neighbours, vectors):
        atoms, edges = types.size(0), vectors.shape[0]
        terms = (
            self.filters[0](models.bessel(vectors.norm(dim=1))) * self.embedding(types)[neighbours]
        )
        halves = terms.view(edges * 2, terms.size(1) // 2).cumsum(1).reshape(edges, -1)
        total = torch.zeros(atoms + 1, 8, dtype=torch.float64).index_add(0, centres, halves)[:atoms]
        return self.readout(total)[:, 0] / atoms + torch.arange(atoms)


@pytest.mark.parametrize("is_loaded", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.jit.script(Scripted().double()),
        lambda: torch.jit.trace(Traceable().double(), EXAMPLE),
        lambda: torch.jit.freeze(torch.jit.script(Scripted().double().eval())),
    ],
    ids=["scripted", "traced", "frozen"],
)
def test_a_module_converts(make, is_loaded, tmp_path):
    model = make()
    if is_loaded:
        model.save(tmp_path / "model.pt")
        model = torch.jit.load(tmp_path / "model.pt")
    assert_converts(model)


def test_functions_convert_inside_python():
    def waves(x: Tensor):
        return in_python(x.view(x.size(0), 1, 3)).sum((1, 2))

    scripted, script_scatter = torch.jit.script(edges_of), torch.jit.script(scatter)
    traced = torch.jit.trace(lambda x: models.Cube.apply(waves(x)), EXAMPLE[3])
    both = torch.jit.script(waves), traced

    def energy(types, centres, neighbours, vectors):
        terms = scripted(vectors, power=2.0).lengths + scripted(vectors)[0]
        return script_scatter(terms + sum(f(vectors) for f in both), centres, count=len(types))

    assert_converts(energy)


def branches(x: Tensor):
    return x if len(x) > 100 else 2 * x


def loops(x: Tensor):
    return torch.stack([x[k] for k in range(len(x))])


def reads(x: Tensor):
    return x * float(x.sum())


def calls_an_unknown_operator(x: Tensor):
    return torch.lgamma(x)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (branches, "would freeze a size"),
        (loops, "would freeze a size"),
        (reads, "would freeze the value"),
        (calls_an_unknown_operator, "aten.lgamma"),
    ],
)
def test_a_refusal_shows_the_line_of_the_script(function, message):
    scripted = torch.jit.script(function)
    with pytest.raises(xp.Error, match=message) as refusal:
        converted(lambda types, centres, _, v: summed(scripted(v.norm(dim=1)), centres, types))
    lines, first = inspect.getsourcelines(function)
    assert f"line {first + 1}" in str(refusal.value)
    assert lines[1].strip() in str(refusal.value)


def test_a_refusal_in_a_script_stands_if_the_model_swallows_it():
    @torch.jit.script
    def forks(r):
        return torch.jit.wait(torch.jit.fork(torch.neg, r))

    def energy(types, centres, neighbours, vectors):
        r = vectors.norm(dim=1)
        with contextlib.suppress(Exception):
            forks(r)
        return summed(r, centres, types)

    with pytest.raises(xp.ArgumentError, match="no form for TorchScript's prim::fork"):
        converted(energy)


def test_a_size_that_tracing_froze_is_refused():
    def energy(types, centres, neighbours, vectors):
        return torch.zeros(len(types)).double().index_add(0, centres, vectors.norm(dim=1))

    with pytest.raises(xp.ArgumentError, match="the model fails on a cluster"):
        converted(torch.jit.trace(energy, EXAMPLE))


def test_a_script_runs_in_pytorch_again_afterwards():
    model = torch.jit.script(Scripted().double())
    call = torch._C.ScriptMethod.__call__
    assert_agrees(converted(model), model)
    assert torch._C.ScriptMethod.__call__ is call
