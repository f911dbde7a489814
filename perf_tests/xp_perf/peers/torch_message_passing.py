"""A message-passing layer and its gradients in eager PyTorch, with both linear maps on edges."""

from collections.abc import Callable
from functools import partial

import torch

from xp_perf.peers.graph import Graph
from xp_perf.peers.pieces import Pieces
from xp_perf.peers.problem import Problem, Spelling, Spellings
from xp_perf.peers.torch_edges import Edges, embedding, gather, gradients, index_select
from xp_perf.peers.torch_peer import Tensor, load, tensor

BLOCK_ATOMS = 1024
"""Few enough that the allocator reuses a block's temporaries, and does not map new pages."""

Take = Callable[[Tensor, Tensor], Tensor]
Total = Callable[[Edges, Tensor], Tensor]


def messages(x: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> Tensor:
    return torch.addmm(b2, torch.addmm(b1, x, w1).tanh_(), w2)


def layer(take: Take, total: Total, edges: Edges, h: Tensor, *weights: Tensor) -> Tensor:
    return total(edges, messages(take(h, edges.columns), *weights))


def in_blocks(take: Take, total: Total, blocks: list[Edges], *inputs: Tensor) -> Tensor:
    return torch.cat([layer(take, total, block, *inputs) for block in blocks])


def message_passing(problem: Problem) -> Spellings:
    graph = Graph(problem)
    *inputs, dy = load(problem, "h", "w1", "b1", "w2", "b2", "dy")
    wide, narrow = Edges.of(problem, graph, "int64"), Edges.of(problem, graph, "int32")
    blocks = [wide.block(first, BLOCK_ATOMS) for first in range(0, graph.atoms, BLOCK_ATOMS)]
    neighbours = tensor(problem, graph.neighbours()).long().flatten()
    mask = tensor(problem, graph.mask).to(dy.dtype).unsqueeze(1)

    def padded(h: Tensor, *weights: Tensor) -> Tensor:
        slots = messages(gather(h, neighbours), *weights).unflatten(0, graph.mask.shape)
        return torch.bmm(mask, slots).squeeze(1)

    def spelling(name: str, way: Callable[..., Tensor]) -> Spelling:
        return Spelling(name, lambda: Pieces(gradients(way, inputs, dy)))

    ways: dict[str, Callable[..., Tensor]] = {
        "gather, scatter_add_, in blocks": partial(in_blocks, gather, Edges.scatter_add, blocks),
        "embedding, index_add_, in blocks": partial(in_blocks, embedding, Edges.index_add, blocks),
        "gather, scatter_add_": partial(layer, gather, Edges.scatter_add, wide),
        "index_select, index_add_, int32": partial(layer, index_select, Edges.index_add, narrow),
        "embedding, segment_reduce, int32": partial(layer, embedding, Edges.segment_reduce, narrow),
        "padded, bmm": padded,
    }
    return (spelling(name, way) for name, way in ways.items())
