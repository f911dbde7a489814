"""The workloads for which torch_scatter has kernels of its own.

Its scatter_sum only calls PyTorch's scatter_add_, which the PyTorch peer already tries.
"""

from functools import partial

import torch
import torch_scatter

from xp_perf.peers import torch_peer
from xp_perf.peers.problem import Peer, Problem, Spelling, Spellings
from xp_perf.peers.torch_peer import SegmentWays, Tensor, empty_result, load, tensor, writing


def maximum_at(problem: Problem) -> Spellings:
    x, index, values, initial = load(problem, "x", "index", "values", "x")
    wide = index.long()
    ways = {"scatter_max": lambda: torch_scatter.scatter_max(values, wide, 0, out=x)[0]}
    return writing(x, ways, initial)


def segment_sum(problem: Problem) -> Spellings:
    host_ids, offsets = problem.segments()
    ids, (values,), out = tensor(problem, host_ids), load(problem, "values"), empty_result(problem)
    ways = {"scatter_sum": lambda: torch_scatter.scatter_sum(values, ids, 0, out=out.zero_())}
    if offsets is not None:
        ways["segment_csr"] = partial(
            torch_scatter.segment_csr, values, tensor(problem, offsets), out
        )
        ways["segment_coo"] = lambda: torch_scatter.segment_coo(values, ids, out.zero_())
    return writing(out, ways)


def segment_ways(problem: Problem) -> SegmentWays:
    host_ids, host_offsets = problem.segments()
    axis, ids, spread = problem.axis, tensor(problem, host_ids), empty_result(problem)
    count = int(host_ids.max()) + 1

    if host_offsets is not None:
        offsets = tensor(problem, host_offsets)
        offsets = offsets.expand(len(spread), -1).contiguous() if axis == 1 else offsets
        yield (
            "segment_csr, gather_csr",
            lambda kind, data: torch_scatter.segment_csr(data, offsets, reduce=kind),
            lambda totals: torch_scatter.gather_csr(totals, offsets, out=spread),
        )

    def scatter(kind: str, data: Tensor) -> Tensor:
        return torch_scatter.scatter(data, ids, axis, dim_size=count, reduce=kind)

    expanded = torch_peer.along(axis, ids, spread)
    yield (
        "scatter, gather",
        scatter,
        lambda totals: torch.gather(totals, axis, expanded, out=spread),
    )


def softmax(problem: Problem) -> Spellings:
    yield from torch_peer.softmax(segment_ways, problem)
    ids, (x,) = tensor(problem, problem.segments()[0]), load(problem, "x")
    count = int(ids.max()) + 1
    yield Spelling(
        "scatter_softmax", partial(torch_scatter.scatter_softmax, x, ids, problem.axis, count)
    )


PEER = Peer(
    version=f"{torch_scatter.__version__} (on PyTorch {torch.__version__})",
    operations={
        "maximum_at": maximum_at,
        "segment_sum": segment_sum,
        "sparse_softmax": softmax,
        "segment_softmax": softmax,
        "sparse_softmax_backward": partial(torch_peer.softmax_backward, segment_ways),
    },
    wait=torch_peer.wait,
    to_numpy=torch_peer.to_numpy,
    startup_seconds=torch_peer.PEER.startup_seconds,
)
