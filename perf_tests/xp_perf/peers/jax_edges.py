"""JAX's ways to run a layer over a graph: on a list of edges, or on padded rows in blocks."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from xp_perf.peers.jax_peer import IN_BOUNDS, Function

BLOCK_ATOMS = 128
"""Few enough that a block's edges stay in the cache."""


def take(x: Any, index: Any, is_sorted: bool = False) -> Any:
    return x.at[index].get(indices_are_sorted=is_sorted, mode=IN_BOUNDS)


def by_row(reduce: Function, values: Any, rows: Any, atoms: int) -> Any:
    return reduce(values, rows, atoms, indices_are_sorted=True, mode=IN_BOUNDS)


def split(tree: Any) -> Any:
    return jax.tree.map(lambda x: x.reshape(-1, math.gcd(len(x), BLOCK_ATOMS), *x.shape[1:]), tree)


def unsplit(tree: Any) -> Any:
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), tree)


def at_once(local: Function, neighbours: Any, slots: Any, own: Any, far: Any, shared: Any) -> Any:
    """Calls `local(slots, own, far gathered by neighbour, shared)`.

    `slots` is a constant for each padded slot. The rest are tuples of arrays: `own` and `far` with
    a row for each atom, and `shared` the same for all atoms.
    """
    return local(slots, own, tuple(take(x, neighbours) for x in far), shared)


def in_blocks(local: Function, neighbours: Any, slots: Any, own: Any, far: Any, shared: Any) -> Any:
    """As `at_once`, but the backward pass recomputes each block and keeps nothing on the edges."""

    def forward(own: Any, far: Any, shared: Any) -> Any:
        step = partial(at_once, local, far=far, shared=shared)
        return unsplit(jax.lax.map(lambda block: step(*block), split((neighbours, slots, own))))

    # JAX's own backward would make a whole gradient of `far` for every block.
    def backward(inputs: Any, dy: Any) -> Any:
        own, far, shared = inputs

        def step(totals: Any, block: Any) -> Any:
            index, constants, mine, cotangent = block
            gathered = tuple(take(x, index) for x in far)
            _, pull = jax.vjp(lambda *x: local(constants, *x), mine, gathered, shared)
            d_own, d_far, d_shared = pull(cotangent)
            d_far = jax.tree.map(lambda x, d: x.at[index].add(d, mode=IN_BOUNDS), totals[0], d_far)
            return (d_far, jax.tree.map(jnp.add, totals[1], d_shared)), d_own

        zeros = jax.tree.map(jnp.zeros_like, (far, shared))
        totals, d_own = jax.lax.scan(step, zeros, split((neighbours, slots, own, dy)))
        return unsplit(d_own), *totals

    layer = jax.custom_vjp(forward)
    layer.defvjp(lambda *inputs: (forward(*inputs), inputs), backward)
    return layer(own, far, shared)
