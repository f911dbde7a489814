"""The workloads on a graph in JAX: jitted, with the earlier results donated."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental import sparse

from xp_perf.peers import jax_peer
from xp_perf.peers.graph import Graph
from xp_perf.peers.jax_edges import at_once, by_row, in_blocks, take
from xp_perf.peers.jax_peer import Function, load, put
from xp_perf.peers.pieces import Pieces
from xp_perf.peers.problem import Array, Problem, Spelling, Spellings

# On a GPU the default would round the factors of a float32 product to ten bits.
jax.config.update("jax_default_matmul_precision", "highest")

Ways = dict[str, tuple[Function, Sequence[Array]]]
"""Each layer takes these forms of the graph, and then the inputs."""


def spelling(name: str, layer: Function, graph: Any, inputs: Any, dy: Any) -> Spelling:
    """The layer's value, or with a cotangent its gradients."""

    def work(_: Any, graph: Any, inputs: Any, dy: Any) -> Any:
        if dy is None:
            return (layer(*graph, *inputs),)
        y, pull = jax.vjp(partial(layer, *graph), *inputs)
        return y, *pull(dy)  # Without y, the compiler would drop the end of the forward pass.

    jitted = jax.jit(work, donate_argnums=0, keep_unused=True)
    state: Any = None

    def restore() -> Pieces:
        nonlocal state
        shapes = jax.eval_shape(work, None, graph, inputs, dy)
        state = tuple(jnp.full(x.shape, -1, x.dtype, device=inputs[0].device) for x in shapes)
        return Pieces(state)

    def run() -> Pieces:
        nonlocal state
        state = jitted(state, graph, inputs, dy)
        return Pieces(state if dy is None else state[1:])

    return Spelling(name, run, restore)


def spellings(problem: Problem, ways: Ways, names: Sequence[str], backward: bool) -> Spellings:
    inputs = load(problem, *names)
    dy = load(problem, "dy")[0] if backward else None
    for name, (layer, graph) in ways.items():
        yield spelling(name, layer, [put(problem, array) for array in graph], inputs, dy)


def messages(x: Any, w1: Any, b1: Any, w2: Any, b2: Any) -> Any:
    return jnp.tanh(x @ w1 + b1) @ w2 + b2


def message_passing(problem: Problem) -> Spellings:
    def on_edges(rows: Any, columns: Any, h: Any, *weights: Any) -> Any:
        return by_row(jax.ops.segment_sum, messages(take(h, columns), *weights), rows, len(h))

    def local(mask: Any, _: Any, far: Any, weights: Any) -> Any:
        flat = messages(far[0].reshape(mask.size, -1), *weights)
        return jnp.where(mask[..., None], flat.reshape(*mask.shape, -1), 0).sum(1)

    def padded(run: Function, neighbours: Any, mask: Any, h: Any, *weights: Any) -> Any:
        return run(local, neighbours, mask, (), (h,), weights)

    graph = Graph(problem)
    slots = graph.neighbours(), graph.mask
    ways: Ways = {
        "padded, in blocks": (partial(padded, in_blocks), slots),
        "segment_sum": (on_edges, (graph.rows, graph.columns)),
        "padded": (partial(padded, at_once), slots),
    }
    return spellings(problem, ways, ("h", "w1", "b1", "w2", "b2"), backward=True)


def attend_on_edges(rows: Any, columns: Any, q: Any, k: Any, v: Any) -> Any:
    """Scaling and normalising are done on the atoms, where they cost least."""
    reduce = partial(by_row, rows=rows, atoms=len(q))
    scores = (take(q / math.sqrt(q.shape[-1]), rows, True) * take(k, columns)).sum(-1)
    largest = reduce(jax.ops.segment_max, jax.lax.stop_gradient(scores))
    terms = jnp.exp(scores - take(largest, rows, True))[..., None]
    totals = reduce(jax.ops.segment_sum, terms)
    return reduce(jax.ops.segment_sum, terms * take(v, columns)) / jnp.where(totals > 0, totals, 1)


def attend_padded(
    run: Function, contract: bool, neighbours: Any, mask: Any, q: Any, k: Any, v: Any
) -> Any:
    """A product and a sum can fuse with the gather; a contraction has a kernel of its own."""

    def local(mask: Any, own: Any, far: Any, _: Any) -> Any:
        query, (keys, values) = own[0] / math.sqrt(q.shape[-1]), far
        if contract:
            scores = jnp.einsum("nhd,nshd->nsh", query, keys)
        else:
            scores = (query[:, None] * keys).sum(-1)
        weights = jax.nn.softmax(scores, axis=1, where=mask[..., None])
        if contract:
            return jnp.einsum("nsh,nshd->nhd", weights, values)
        return (weights[..., None] * values).sum(1)

    return run(local, neighbours, mask, (q,), (k, v), ())


def sparse_attention(problem: Problem, backward: bool = False) -> Spellings:
    graph = Graph(problem)
    slots = graph.neighbours(), graph.mask
    ways: Ways = {
        "padded, in blocks": (partial(attend_padded, in_blocks, False), slots),
        "padded, einsum, in blocks": (partial(attend_padded, in_blocks, True), slots),
        "segment ops": (attend_on_edges, (graph.rows, graph.columns)),
    }
    if not backward:
        ways["padded"] = partial(attend_padded, at_once, False), slots
    return spellings(problem, ways, ("q", "k", "v"), backward)


def spmm(problem: Problem) -> Spellings:
    def bcsr(offsets: Any, columns: Any, values: Any, x: Any) -> Any:
        flags = {"indices_sorted": True, "unique_indices": True}
        return sparse.BCSR((values, columns, offsets), shape=(len(x), len(x)), **flags) @ x

    def on_edges(rows: Any, columns: Any, values: Any, x: Any) -> Any:
        return by_row(jax.ops.segment_sum, values[:, None] * take(x, columns), rows, len(x))

    def local(values: Any, _: Any, far: Any, __: Any) -> Any:
        return (values[..., None] * far[0]).sum(1)

    def padded(run: Function, neighbours: Any, values: Any, x: Any) -> Any:
        return run(local, neighbours, values, (), (x,), ())

    def by_slot(neighbours: Any, values: Any, x: Any) -> Any:
        return sum(
            weights[:, None] * take(x, index)
            for index, weights in zip(neighbours, values, strict=True)
        )

    graph, values = Graph(problem), problem.load("values")
    slots = graph.neighbours(), graph.padded(values)
    ways: Ways = {
        "padded, in blocks": (partial(padded, in_blocks), slots),
        "padded, slot by slot": (by_slot, [array.T for array in slots]),
        "padded": (partial(padded, at_once), slots),
        "BCSR": (bcsr, (graph.offsets, graph.columns, values)),
        "segment_sum": (on_edges, (graph.rows, graph.columns, values)),
    }
    return spellings(problem, ways, ("x",), backward=False)


PEER = replace(
    jax_peer.PEER,
    operations={
        "message_passing": message_passing,
        "sparse_attention": sparse_attention,
        "sparse_attention_backward": partial(sparse_attention, backward=True),
        "spmm": spmm,
    },
    wait=lambda result: jax.block_until_ready(result.arrays),
    to_numpy=lambda result: result.join([jax_peer.to_numpy(array) for array in result.arrays]),
)
