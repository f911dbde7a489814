import builtins
import contextlib
import copy
import inspect
import itertools
import math
import random

import models
import numpy as np
import pytest
import torch
import torch.nn.functional as F
import xp_kokkos as xp
from reference import assert_agrees, assert_converts, converted, crystal, in_torch, summed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def leaves_no_trace():
    """Whether a conversion ends well or badly, Python and PyTorch are as they were."""

    def state():
        return (
            builtins.len,
            torch._C.ScriptFunction.__call__,
            torch._C._len_torch_dispatch_stack(),
            torch._C._len_torch_function_stack(),
            str(torch._C._dispatch_tls_local_exclude_set()),
            torch.is_grad_enabled(),
            torch.is_inference_mode_enabled(),
            torch.backends.opt_einsum.enabled,
            len(torch.nn.modules.module._global_forward_pre_hooks),
        )

    before = state()
    yield
    assert state() == before


def energy_with(change):
    """`change` takes the lengths, the centres and the number of atoms, and gives a factor."""

    def energy(types, centres, neighbours, vectors):
        r = vectors.norm(dim=1)
        return summed(r * change(r, centres, len(types)), centres, types)

    return energy


def assert_refused_at_its_line(change, kind, message):
    with pytest.raises(kind, match=message) as refusal:
        converted(energy_with(change))
    (line, *_), number = inspect.getsourcelines(change)
    assert f'File "{__file__}", line {number}, in <lambda>\n    {line.strip()}' in str(
        refusal.value
    )


def line_of(change):
    return change.__code__.co_firstlineno if callable(change) else None


@torch.library.custom_op("tests::doubled", mutates_args=())
def doubled(x: torch.Tensor) -> torch.Tensor:
    return 2 * x


LIBRARY = torch.library.Library("tests", "FRAGMENT")
LIBRARY.define("branches(Tensor x) -> Tensor")
LIBRARY.impl("branches", lambda x: x + (1 if len(x) == 64 else 2), "CompositeImplicitAutograd")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r, i, n: r.lgamma(), "aten.lgamma"),
        (lambda r, i, n: (r + 1).lgamma_(), "aten.lgamma_"),
        (lambda r, i, n: torch.special.bessel_j0(r), "aten.special_bessel_j0"),
        (lambda r, i, n: r.cummax(0).values, "aten.cummax"),
        (lambda r, i, n: r.median(), "aten.median"),
        (lambda r, i, n: torch.fft.fft(r[:, None]).real[:, 0], "aten.fft_fft"),
        (lambda r, i, n: torch.linalg.eigvalsh(r[:, None, None])[:, 0], "aten.linalg_eigvalsh"),
        (lambda r, i, n: r.as_strided(r.shape, (0,)), "aten.as_strided"),
        (lambda r, i, n: r.detach().view(torch.int64) > 0, "aten.view.dtype"),
        (lambda r, i, n: doubled(r.detach()), "tests.doubled"),
        (lambda r, i, n: r.half(), "torch.float16"),
        (lambda r, i, n: (r * 1j).abs(), "torch.complex128"),
        (lambda r, i, n: i.scatter_reduce(0, i * 0, i * 0, "prod"), "only of floats"),
        (lambda r, i, n: torch.sin(r.detach(), out=r.new_empty(0)), "already have the shape"),
        (lambda r, i, n: torch.rand_like(r), "random numbers"),
        (lambda r, i, n: torch.randn(1), "random numbers"),
        (lambda r, i, n: torch.empty(1).uniform_(), "random numbers"),
        (lambda r, i, n: F.dropout(r, 0.5), r"random numbers; is the model in eval\(\) mode"),
        (
            lambda r, i, n: F.scaled_dot_product_attention(*[r[:, None]] * 3, None, 0.5)[:, 0],
            "random",
        ),
    ],
    ids=line_of,
)
def test_an_unknown_operator_is_named_with_its_line(change, message):
    assert_refused_at_its_line(change, xp.ArgumentError, message)


@pytest.mark.parametrize(
    "change",
    [
        lambda r, i, n: int(n),
        lambda r, i, n: float(n),
        lambda r, i, n: math.sqrt(n),
        lambda r, i, n: np.sqrt(n),
        lambda r, i, n: int(n / 2),
        lambda r, i, n: sum(range(len(r))),
        lambda r, i, n: len([0] * n),
        lambda r, i, n: 1 if n > 100 else 2,
        lambda r, i, n: 1 if n > 100000 else 2,
        lambda r, i, n: 1 if n == 64 else 2,
        lambda r, i, n: 1 if n in (32, 64) else 2,
        lambda r, i, n: 1 if n % 50 else 2,
        lambda r, i, n: 1 if n == len(r) else 2,
        lambda r, i, n: 1 if len(r) / n > 80 else 2,
        lambda r, i, n: 1 if r.shape == (64,) else 2,
        lambda r, i, n: 1 if r.is_same_size(torch.ones(64)) else 2,
        lambda r, i, n: 1 if r[:5000].sum().ndim or len(r) >= 5000 else 2,
        lambda r, i, n: 1 if len(r[:5000]) == 5000 else 2,
        lambda r, i, n: 1 if len(r[r < 0.1]) > 0 else 2,
        lambda r, i, n: torch.ops.tests.branches(r),
        lambda r, i, n: min(n, 500),
        lambda r, i, n: max(n, len(r)),
        lambda r, i, n: r.__len__() and r.shape.numel(),
        lambda r, i, n: len(list(r)),
        lambda r, i, n: len(i.tolist()),
        lambda r, i, n: len(r.split(5000)),
        lambda r, i, n: len(r.chunk(3)),
        lambda r, i, n: torch.linspace(0, 1, n).sum(),
        lambda r, i, n: torch.LongTensor([n]),
        lambda r, i, n: torch.triu_indices(n, n).sum(),
        lambda r, i, n: F.one_hot(i).sum(1),
    ],
    ids=line_of,
)
def test_a_frozen_size_is_refused(change):
    assert_refused_at_its_line(change, xp.StateError, "freeze|frozen|symbolic")


@pytest.mark.parametrize(
    "change",
    [
        lambda r, i, n: hash(n) % 2,
        lambda r, i, n: {64: 2}.get(n, 1),
    ],
    ids=line_of,
)
def test_a_size_has_no_hash(change):
    assert_refused_at_its_line(change, xp.StateError, "unhashable")


@pytest.mark.parametrize(
    "change",
    [
        lambda r, i, n: r.sum().item(),
        lambda r, i, n: float(r.sum()),
        lambda r, i, n: int(i.max()) + 1,
        lambda r, i, n: torch.ones(i.max() + 1).sum(),
        lambda r, i, n: i.sum().tolist(),
        lambda r, i, n: i.numpy().sum(),
        lambda r, i, n: np.asarray(i).sum(),
        lambda r, i, n: np.from_dlpack(i).sum(),
        lambda r, i, n: 1 if (r < 0.1).any() else 2,
        lambda r, i, n: 1 if torch.equal(i, i) else 2,
        lambda r, i, n: 1 if torch.allclose(r, r) else 2,
        lambda r, i, n: 1 if 500 in i else 2,
        lambda r, i, n: torch.tensor([r.sum()]),
        lambda r, i, n: torch.zeros(1).add_((r < 0.1).sum()).item() + 1,
        lambda r, i, n: torch.zeros(1).add_((r < 0.1).sum()).tolist()[0] + 1,
        lambda r, i, n: torch.zeros(1).add_((r < 0.1).sum()).numpy()[0] + 1,
        lambda r, i, n: setattr(r, "data", r.clamp(min=0.1)) or 1,
    ],
    ids=line_of,
)
def test_a_frozen_value_is_refused(change):
    assert_refused_at_its_line(change, xp.StateError, "would freeze the value")


@pytest.mark.parametrize(
    "attempt",
    [
        lambda r, n: r.lgamma(),
        lambda r, n: n > 500 and 1,
        lambda r, n: len(r[r < 0.1]) > 500 and 1,
        lambda r, n: r.sum().item(),
        lambda r, n: r.tolist(),
        lambda r, n: {64: 2}[n],
    ],
    ids=line_of,
)
def test_a_refusal_stands_if_the_model_swallows_it(attempt):
    def change(r, centres, atoms):
        with contextlib.suppress(Exception):
            attempt(r, atoms)
        return 1

    with pytest.raises(xp.Error, match=f"line {line_of(attempt)},"):
        converted(energy_with(change))


@pytest.mark.parametrize(
    ("result", "kind", "message"),
    [
        (lambda e: e[:, None], xp.ShapeError, r"for 27 atoms it returns the shape \(27, 1\)"),
        (lambda e: e.sum(), xp.ShapeError, "one energy for each atom"),
        (lambda e: e.long(), xp.DTypeError, "a tensor of floats, not torch.int64"),
        (lambda e: {"energy": e}, xp.DTypeError, "not dict"),
        (lambda e: e * math.nan, xp.ArgumentError, "not finite"),
        (lambda e: e @ torch.ones(2), xp.ArgumentError, "with float64 vectors, the model fails"),
    ],
)
def test_a_wrong_result_is_refused(result, kind, message):
    with pytest.raises(kind, match=message):
        converted(lambda *arguments: result(energy_with(lambda *_: 1)(*arguments)))


class WrongSquare(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(context, gradient):
        return 2.001 * gradient * context.saved_tensors[0]


class WrongAtShortRange(WrongSquare):
    @staticmethod
    def backward(context, gradient):
        return 2 * gradient * context.saved_tensors[0].clamp(min=0.9)


@pytest.mark.parametrize(
    ("change", "structure"),
    [
        (lambda r, i, n: WrongSquare.apply(r), "a cluster"),
        (lambda r, i, n: WrongSquare.apply(r) * (r < 9).float()[:, None][:, 0], "a cluster"),
        (lambda r, i, n: WrongAtShortRange.apply(r), "a squeezed chain"),
        (lambda r, i, n: 1 if isinstance(n, int) else 2, "a cluster"),
        (lambda r, i, n: 1 if r.requires_grad else 2, "a cluster"),
        (lambda r, i, n: 1 if n > 1 else 2, "a primitive cell"),
    ],
    ids=line_of,
)
def test_the_check_finds_what_the_trace_cannot(change, structure):
    with pytest.raises(xp.ArgumentError, match=f"differs from PyTorch, on {structure}"):
        converted(energy_with(change))


@pytest.mark.parametrize(
    ("offset", "structure"),
    [
        (lambda types, edges: 1 if len(types) == 1 and edges == 0 else 0, "a lone atom"),
        (lambda types, edges: (types == 2) * (1 if edges == 0 else 0), "a gas without edges"),
        (lambda types, edges: edges / max(edges, 1), "a gas without edges"),
    ],
    ids=line_of,
)
def test_a_branch_on_the_smallest_structures_is_refused(offset, structure):
    def energy(types, centres, neighbours, vectors):
        return summed(vectors.norm(dim=1), centres, types) + offset(types, len(centres))

    with pytest.raises(xp.ArgumentError, match=f"differs from PyTorch, on {structure}"):
        converted(energy)


def test_a_shortcut_for_the_smallest_structures_that_changes_nothing_converts():
    def energy(types, centres, neighbours, vectors):
        if centres.numel() == 0:
            return vectors.new_zeros(len(types))
        return summed(vectors.norm(dim=1), centres, types)

    assert_converts(energy)


def test_state_between_calls_is_refused():
    calls, total, rng = itertools.count(1), torch.zeros(()), random.Random(0)
    for change in (
        lambda r, i, n: next(calls),
        lambda r, i, n: total.add_(1).clone(),
        lambda r, i, n: total.clamp_(min=r.detach().sum()).sign(),
        lambda r, i, n: total.data[None].add_(r.detach().sum()).sign(),
        lambda r, i, n: rng.random(),
    ):
        with pytest.raises(xp.StateError, match="keeps state between calls"):
            converted(energy_with(change))


class Counting(torch.nn.Module):
    mean_edges = None

    def forward(self, types, centres, neighbours, vectors):
        self.mean_edges = self.mean_edges or len(centres) / len(types)
        return summed(vectors.norm(dim=1), centres, types) / self.mean_edges


FIRST_SIZES = {}


def test_what_the_first_call_leaves_behind_is_refused():
    sizes, inner = {}, Counting()
    for energy in (
        Counting(),
        Counting().forward,
        lambda *arguments: inner(*arguments),
        energy_with(lambda r, i, n: sizes.setdefault("atoms", n)),
        energy_with(lambda r, i, n: FIRST_SIZES.setdefault("longest", r.detach().max())),
    ):
        with pytest.raises(xp.StateError, match="which structure the model meets first"):
            converted(energy)


def test_a_model_that_has_had_its_first_call_converts():
    model = Counting()
    in_torch(model, crystal())
    assert_converts(model)


def test_an_assertion_that_is_dropped_is_named():
    def change(r, centres, atoms):
        torch._assert_async((r > 0.1).all())
        return 1

    with pytest.warns(
        UserWarning, match=f"(?s)does not check this assertion.*line {line_of(change) + 1},"
    ):
        assert_converts(energy_with(change))


def test_dropout_and_attention_on_weights_give_constants():
    weights = torch.eye(3).double()
    attended = lambda: F.scaled_dot_product_attention(weights, weights, weights)  # noqa: E731
    assert_converts(energy_with(lambda *_: float(F.dropout(attended(), training=False)[0, 0])))


def test_training_mode_is_refused_before_it_changes_the_model():
    model = models.GatedGraph().double()
    before = copy.deepcopy(model.state_dict())
    with pytest.raises(xp.ArgumentError, match=r"BatchNorm1d .* is the model in eval\(\) mode"):
        converted(model)
    assert model.training
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)


class Remembering(models.SchNet):
    def forward(self, types, *rest):
        self.latest = super().forward(types, *rest)
        return self.latest * self.change(len(types))


def test_a_model_works_as_before_after_a_refusal_and_after_a_conversion():
    model = Remembering().double()
    model.change = float
    before = in_torch(model, crystal())
    with pytest.raises(xp.StateError):
        converted(model)
    np.testing.assert_equal(in_torch(model, crystal()), before)
    model.change = lambda atoms: atoms
    potential = converted(model)
    assert type(model.latest) is torch.Tensor
    assert all(each.grad is None and each.requires_grad for each in model.parameters())
    np.testing.assert_equal(in_torch(model, crystal()), before)
    assert_agrees(potential, model)


def test_the_check_prints_its_differences_and_what_it_leaves_out(capsys):
    def energy(types, centres, neighbours, vectors):
        # The sum is only rounding where an atom's neighbours are its own images.
        direction = F.normalize(summed(vectors.erf(), centres, types), eps=1e-30)
        return direction[:, 0] + vectors.norm(dim=1).topk(3).values.sum()

    assert_converts(energy)
    report = dict(line.strip().split(": ", 1) for line in capsys.readouterr().out.splitlines()[1:])
    assert report["a cluster (27 atoms)"].startswith("energies")
    assert report["a small periodic cell (6 atoms)"].endswith("eV/A")
    assert report["a primitive cell (1 atom)"].endswith("rounding decides PyTorch's result")
    assert report["a pair (2 atoms)"] == "not checked, since PyTorch gives no result"


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(
    "energy_of",
    [
        lambda types, sums: types.to(sums.dtype),
        lambda types, sums: 0 * sums,
        lambda types, sums: sums - 1e5,
        lambda types, sums: 1e-9 * sums,
        lambda types, sums: 1e9 * sums,
        lambda types, sums: F.celu(-sums / 99, 0.1),
        lambda types, sums: sums.float().sqrt().double(),
    ],
    ids=line_of,
)
def test_the_check_accepts_a_sound_model_of_any_scale(energy_of, dtype):
    def energy(types, centres, neighbours, vectors):
        return energy_of(types, summed(vectors.norm(dim=1), centres, types))

    assert_agrees(converted(energy, dtype), energy, dtype, tolerance=1e-4)
