"""Attention over a graph's edges in eager PyTorch, and its gradients."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import torch

from xp_perf.peers.graph import Graph
from xp_perf.peers.pieces import Pieces, join_heads
from xp_perf.peers.problem import Problem, Spelling, Spellings
from xp_perf.peers.torch_edges import Edges, gather, gradients, index_select, with_backward
from xp_perf.peers.torch_peer import Tensor, load, tensor

BLOCK_ATOMS = 256
"""Few enough that the allocator reuses a block's temporaries, and does not map new pages."""

Product = Callable[[Tensor, Tensor], Tensor]
Head = Callable[[Tensor, Tensor, Tensor], Tensor]


class Products:
    """The two sparse products. Each one's gradients are again such products."""

    def __init__(self, problem: Problem, graph: Graph, dtype: str) -> None:
        self.edges = Edges.of(problem, graph, dtype)
        offsets, columns, self.order = (
            tensor(problem, x.astype(dtype)) for x in graph.transposed()
        )
        self.transpose = Edges(offsets, columns)
        self.pattern = self.edges.matrix(torch.zeros(len(columns), device=problem.device))

    def sampled(self, a: Tensor, b: Tensor) -> Tensor:
        return torch.sparse.sampled_addmm(self.pattern, a, b.T, beta=0).values()

    def by_hand(self, multiply: Callable[[Edges, Tensor, Tensor], Tensor]) -> Head:
        """Keeps the transposed graph, for which PyTorch's own backward would sort at every call."""
        rows = partial(multiply, self.edges)

        def columns(weights: Tensor, x: Tensor) -> Tensor:
            return multiply(self.transpose, index_select(weights, self.order), x)

        score = with_backward(self.sampled, lambda ds, q, k: (rows(ds, k), columns(ds, q)))
        mix = with_backward(rows, lambda dy, p, v: (self.sampled(dy, v), columns(p, dy)))
        return partial(attend, self.edges, score, mix)


def csr_product(edges: Edges, weights: Tensor, x: Tensor) -> Tensor:
    return edges.matrix(weights) @ x


def attend(edges: Edges, score: Product, mix: Product, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """One head. Scaling and normalising are done on the atoms, where they cost least."""
    scores = score(q / math.sqrt(q.shape[-1]), k)
    largest = edges.segment_reduce(scores.detach(), "max")
    terms = (scores - index_select(largest, edges.rows)).exp_()
    totals = edges.segment_reduce(terms).clamp_min(torch.finfo(q.dtype).tiny)
    return mix(terms, v) / totals.unsqueeze(1)


def heads_apart(problem: Problem, graph: Graph) -> dict[str, Head]:
    narrow, wide = Products(problem, graph, "int32"), Products(problem, graph, "int64")
    edges = wide.edges

    def dots(q: Tensor, k: Tensor) -> Tensor:
        return torch.linalg.vecdot(gather(q, edges.rows), gather(k, edges.columns))

    return {
        "sampled_addmm, embedding_bag, kept transpose, int32": narrow.by_hand(Edges.embedding_bag),
        "sampled_addmm, CSR product, kept transpose, int32": narrow.by_hand(csr_product),
        "sampled_addmm, CSR product, kept transpose, int64": wide.by_hand(csr_product),
        "sampled_addmm, embedding_bag": partial(attend, edges, wide.sampled, edges.embedding_bag),
        "gather, embedding_bag": partial(attend, edges, dots, edges.embedding_bag),
    }


def each_head(head: Head, *matrices: Tensor) -> Sequence[Tensor]:
    """Takes all the heads of q, then of k, then of v."""
    count = len(matrices) // 3
    return [head(*matrices[number::count]) for number in range(count)]


def padded(neighbours: Tensor, mask: Tensor, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Each atom is a batch entry with one query."""
    keys, values = (
        gather(x, neighbours.flatten()).unflatten(0, neighbours.shape).transpose(1, 2)
        for x in (k, v)
    )
    attention = torch.nn.functional.scaled_dot_product_attention
    return attention(q.unsqueeze(2), keys, values, mask[:, None, None]).squeeze(2)


def sparse_attention(problem: Problem, backward: bool = False) -> Spellings:
    graph = Graph(problem)
    q, k, v = load(problem, "q", "k", "v")
    dy = load(problem, "dy")[0] if backward else None
    neighbours, mask = tensor(problem, graph.neighbours()).long(), tensor(problem, graph.mask)

    # A user of these spellings would keep each head in a matrix of its own.
    matrices = [head.contiguous() for x in (q, k, v) for head in x.unbind(1)]
    cotangents = [] if dy is None else [head.contiguous() for head in dy.unbind(1)]

    def apart(head: Head) -> Pieces:
        layer = partial(each_head, head)
        arrays = gradients(layer, matrices, cotangents) if backward else layer(*matrices)
        return Pieces(arrays, partial(join_heads, q.shape[1]))

    def in_blocks() -> Pieces:
        blocks = zip(*(x.split(BLOCK_ATOMS) for x in (neighbours, mask, q)), strict=True)
        return Pieces([padded(index, slots, query, k, v) for index, slots, query in blocks])

    for name, head in heads_apart(problem, graph).items():
        yield Spelling(name, partial(apart, head))
    if backward:  # Not in blocks, each of which would make a whole gradient of k and of v.
        layer = partial(padded, neighbours, mask)
        yield Spelling("padded, fused attention", lambda: Pieces(gradients(layer, (q, k, v), dy)))
    else:
        yield Spelling("padded, fused attention, in blocks", in_blocks)
