"""The training step of examples/tutorials/small_potential.hpp in PyTorch, eager and compiled."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch.nn.functional import silu

from xp_perf.peers.pieces import Pieces, flattened
from xp_perf.peers.problem import Problem, Spelling, Spellings
from xp_perf.peers.torch_peer import Tensor, load

CUTOFF = 4.0
TYPES = 2
SHAPES = [(8, 16), (TYPES**2, 16), (16, 8), (136, 64), (TYPES, 64), (64, 64), (64,), (64, 1)]

Weights = Sequence[Tensor]
Outer = Callable[[Tensor, Tensor], Tensor]


def by_broadcast(a: Tensor, b: Tensor) -> Tensor:
    return a[:, :, None] * b[:, None, :]


def by_bmm(a: Tensor, b: Tensor) -> Tensor:
    return torch.bmm(a[:, :, None], b[:, None, :])


@dataclass(frozen=True)
class Frame:
    vectors: Tensor
    centres: Tensor
    neighbours: Tensor
    types: Tensor
    pairs: Tensor
    forces: Tensor
    outer: Outer

    def by_atom(self, rows: Tensor, atoms: Tensor) -> Tensor:
        sums = rows.new_zeros(self.types.shape[0], *rows.shape[1:])
        return sums.scatter_add(0, atoms.view(-1, *[1] * (rows.ndim - 1)).expand_as(rows), rows)

    def energy(self, vectors: Tensor, weights: Weights) -> Tensor:
        radial1, pair_bias, radial2, atom1, type_bias, atom2, bias2, atom3 = weights
        device = vectors.device
        r = torch.linalg.vector_norm(vectors, dim=1, keepdim=True)
        u = vectors / r
        waves = torch.cos(r * (math.pi / CUTOFF * torch.arange(1, 9, device=device)))
        hidden = silu(torch.addmm(pair_bias.index_select(0, self.pairs), waves, radial1))
        radial = hidden @ radial2 * (0.5 + 0.5 * waves[:, :1])
        outer = self.outer(u, u) - torch.eye(3, device=device) / 3
        harmonics = torch.cat([torch.ones_like(r), u, outer.flatten(1)], 1)
        moments = self.by_atom(self.outer(harmonics, radial), self.centres)
        monopole, *poles = moments.split([1, 3, 9], 1)
        features = torch.cat([monopole[:, 0], *((m.mT @ m).flatten(1) for m in poles)], 1)
        first = silu(torch.addmm(type_bias.index_select(0, self.types), features, atom1))
        return (silu(torch.addmm(bias2, first, atom2)) @ atom3).sum()

    def loss(self, energy: Tensor, slopes: Tensor) -> Tensor:
        forces = self.by_atom(slopes, self.centres) - self.by_atom(slopes, self.neighbours)
        return (forces - self.forces).square().mean() + 0.001 * energy.square()

    def by_autograd(self, weights: Weights) -> Any:
        with torch.enable_grad():
            leaves = [weight.detach().requires_grad_() for weight in weights]
            vectors = self.vectors.detach().requires_grad_()
            energy = self.energy(vectors, leaves)
            (slopes,) = torch.autograd.grad(energy, vectors, create_graph=True)
            return torch.autograd.grad(self.loss(energy, slopes), leaves)

    def by_transforms(self, weights: Weights) -> Any:
        """torch.compile has no second backward pass, but it compiles one function of both."""

        def loss(at: Weights) -> Tensor:
            slopes, energy = torch.func.grad_and_value(self.energy)(self.vectors, at)
            return self.loss(energy, slopes)

        return torch.func.grad(loss)(weights)


def force_training(problem: Problem) -> Spellings:
    vectors, forces, flat = load(problem, "vectors", "forces", "weights")
    centres, neighbours, types = (x.long() for x in load(problem, "centres", "neighbours", "types"))
    parts = flat.split([math.prod(shape) for shape in SHAPES])
    weights = [part.reshape(shape).clone() for part, shape in zip(parts, SHAPES, strict=True)]
    adam = torch.optim.Adam(weights, lr=0, fused=True)
    pairs = types[centres] * TYPES + types[neighbours]
    frame = partial(
        Frame, vectors.view(-1, 3), centres, neighbours, types, pairs, forces.view(-1, 3)
    )

    def step(gradients_of: Callable[[Weights], Weights]) -> Pieces:
        gradients = gradients_of(weights)
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.grad = gradient
        adam.step()
        return Pieces(gradients, flattened)

    for outer in (by_broadcast, by_bmm):
        yield Spelling(f"eager, {outer.__name__}", partial(step, frame(outer).by_autograd))
    compiled = partial(step, torch.compile(frame(by_broadcast).by_transforms, dynamic=False))
    # The first call compiles, and would be mistaken for a slow spelling.
    yield Spelling("torch.compile", compiled, restore=compiled)
