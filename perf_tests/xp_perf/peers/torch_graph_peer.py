"""The workloads on a graph in PyTorch, with autograd for the gradients."""

from dataclasses import replace
from functools import partial

import torch

from xp_perf.peers import torch_peer
from xp_perf.peers.graph import Graph
from xp_perf.peers.pieces import Pieces
from xp_perf.peers.problem import Array, Problem, Spellings
from xp_perf.peers.torch_attention import sparse_attention
from xp_perf.peers.torch_edges import Edges
from xp_perf.peers.torch_force_training import force_training
from xp_perf.peers.torch_message_passing import message_passing
from xp_perf.peers.torch_peer import Tensor, Ways, empty_result, load, writing
from xp_perf.peers.torch_programs import chain, convolution, lennard_jones


def spmm(problem: Problem) -> Spellings:
    graph, (values, x), out = Graph(problem), load(problem, "values", "x"), empty_result(problem)
    ways: Ways = {}
    for dtype in ("int32", "int64"):
        edges = Edges.of(problem, graph, dtype)
        matrix = edges.matrix(values)
        ways[f"embedding_bag, {dtype}"] = partial(edges.embedding_bag, values, x)
        ways[f"CSR addmm, out, {dtype}"] = partial(torch.addmm, out, matrix, x, beta=0, out=out)
        ways[f"CSR mm, {dtype}"] = partial(torch.mm, matrix, x)
        ways[f"CSR sparse.mm, sum, {dtype}"] = partial(torch.sparse.mm, matrix, x, "sum")
    return writing(out, ways)


def wait(result: Pieces | Tensor | None) -> None:
    torch_peer.wait(result.arrays[0] if isinstance(result, Pieces) else result)


def to_numpy(result: Pieces | Tensor) -> Array:
    if isinstance(result, Pieces):
        return result.join([torch_peer.to_numpy(array) for array in result.arrays])
    return torch_peer.to_numpy(result)


PEER = replace(
    torch_peer.PEER,
    operations={
        "chain": chain,
        "convolution": convolution,
        "force_training": force_training,
        "lennard_jones": lennard_jones,
        "message_passing": message_passing,
        "sparse_attention": sparse_attention,
        "sparse_attention_backward": partial(sparse_attention, backward=True),
        "spmm": spmm,
    },
    wait=wait,
    to_numpy=to_numpy,
)
