"""The functions of workloads/programs.cpp in PyTorch, eager and compiled, with frozen weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch.nn.functional import silu

from xp_perf.peers.pieces import Pieces, flattened
from xp_perf.peers.problem import Problem, Spelling, Spellings
from xp_perf.peers.torch_peer import Tensor, load

CHANNELS = (128, 64, 32)
PATHS = [
    (a, b, c) for a in range(3) for b in range(3) for c in range(abs(a - b), min(a + b, 2) + 1)
]

Couple = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


def compiled_spelling(name: str, run: Callable[[], Pieces]) -> Spelling:
    """The first call compiles, and would be mistaken for a slow spelling."""
    return Spelling(f"torch.compile{name}", run, restore=run)


def with_gradients(
    function: Callable[..., Tensor], inputs: Sequence[Tensor], slopes: Tensor | None
) -> list[Tensor]:
    with torch.enable_grad():
        leaves = [x.detach().requires_grad_() for x in inputs]
        y = function(*leaves)
        return [y.detach(), *torch.autograd.grad(y, leaves, slopes)]


def by_bmm(x: Tensor, harmonics: Tensor, weights: Tensor, coupling: Tensor) -> Tensor:
    return torch.bmm(x, torch.tensordot(harmonics, coupling, 1)) * weights[:, :, None]


def by_broadcast(x: Tensor, harmonics: Tensor, weights: Tensor, coupling: Tensor) -> Tensor:
    matrices = torch.tensordot(harmonics, coupling, 1)
    return (x[:, :, :, None] * matrices[:, None]).sum(2) * weights[:, :, None]


def by_outer_product(x: Tensor, harmonics: Tensor, weights: Tensor, coupling: Tensor) -> Tensor:
    """This is how e3nn writes it."""
    outer = harmonics[:, None, :, None] * x[:, :, None, :]
    return outer.flatten(2) @ coupling.flatten(0, 1) * weights[:, :, None]


@dataclass(frozen=True)
class Convolution:
    centres: Tensor
    neighbours: Tensor
    network: Sequence[Tensor]
    couplings: Sequence[Tensor]
    couple: Couple

    def __call__(self, features: Tensor, harmonics: Tensor, radial: Tensor) -> Tensor:
        weights = silu(silu(radial @ self.network[0]) @ self.network[1]) @ self.network[2]
        widths = [count * (2 * degree + 1) for degree, count in enumerate(CHANNELS)]
        blocks = [x.index_select(0, self.neighbours) for x in features.split(widths, 1)]
        degrees = harmonics.split([1, 3, 5], 1)
        sums = []
        of_paths = weights.split([CHANNELS[a] for a, _, _ in PATHS], 1)
        for (a, b, _), weight, coupling in zip(PATHS, of_paths, self.couplings, strict=True):
            x = blocks[a].unflatten(1, (CHANNELS[a], 2 * a + 1))
            part = self.couple(x, degrees[b], weight, coupling).flatten(1)
            sums.append(
                part.new_zeros(len(features), part.shape[1]).index_add(0, self.centres, part)
            )
        return torch.cat(sums, 1)


def convolution(problem: Problem) -> Spellings:
    *inputs, slopes, flat = load(
        problem, "features", "harmonics", "radial", "slopes", "coefficients"
    )
    centres, neighbours = (x.long() for x in load(problem, "centres", "neighbours"))
    shapes = [torch.Size((2 * b + 1, 2 * a + 1, 2 * c + 1)) for a, b, c in PATHS]
    parts = flat.float().split([shape.numel() for shape in shapes])
    couplings = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
    network = load(problem, "weights0", "weights1", "weights2")

    def run(layer: Callable[..., Tensor]) -> Pieces:
        return Pieces(with_gradients(layer, inputs, slopes), flattened)

    for couple in (by_bmm, by_broadcast, by_outer_product):
        layer = Convolution(centres, neighbours, network, couplings, couple)
        yield Spelling(f"eager, {couple.__name__}", partial(run, layer))
        compiled = torch.compile(layer, dynamic=False)
        yield compiled_spelling(f", {couple.__name__}", partial(run, compiled))


def lennard_jones(problem: Problem) -> Spellings:
    x, shifts = load(problem, "x", "shifts")
    centres, neighbours = (ends.long() for ends in load(problem, "centres", "neighbours"))

    def energy(at: Tensor) -> Tensor:
        vectors = at.index_select(0, neighbours) - at.index_select(0, centres) + shifts
        sixth = (vectors * vectors).sum(1).reciprocal() ** 3
        return (2 * sixth * (sixth - 1)).sum()

    def run(function: Callable[..., Tensor]) -> Pieces:
        value, gradient = with_gradients(function, [x], None)
        return Pieces([value, -gradient], flattened)

    yield Spelling("eager", partial(run, energy))
    yield compiled_spelling("", partial(run, torch.compile(energy, dynamic=False)))


def chain(problem: Problem) -> Spellings:
    (given,) = load(problem, "x")

    def chained(x: Tensor) -> Tensor:
        a = x * 1.5 + 0.25
        b = (a * x - 0.5).abs()
        return (b * a + x) * 0.75 - b + 1

    def run(function: Callable[..., Tensor]) -> Pieces:
        return Pieces([function(given)], flattened)

    yield Spelling("eager", partial(run, chained))
    yield compiled_spelling("", partial(run, torch.compile(chained, dynamic=False)))
