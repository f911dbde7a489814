"""The benchmarks' own calls, from Python."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from xp_perf.peers.problem import Peer, Problem, Spelling, Spellings

xp = importlib.import_module("xp_kokkos")  # it exists only once it is built
Call = Callable[..., Any]
IN_PLACE: dict[str, Call] = {
    "add_at": xp.add_at,
    "maximum_at": xp.maximum_at,
    "setitem_at": xp.setitem_at,
}


def functions(problem: Problem) -> dict[str, Call]:
    axis = problem.axis
    return IN_PLACE | {
        "add": xp.add,
        "argsort": xp.argsort,
        "concat": lambda *arrays: xp.concat(arrays, axis=axis),
        "cumulative_sum": xp.cumulative_sum,
        "matmul": xp.matmul,
        "scatter_sum": lambda x, index, values: xp.scatter_sum(x, 1, index, values),
        "sigmoid": xp.sigmoid,
        "sparse_softmax": xp.sparse_softmax,
        "sparse_softmax_backward": xp.sparse_softmax_backward,
        "sum": lambda x: xp.sum(x, axis=axis),
        "take_along_axis": lambda x, index: xp.take_along_axis(x, index, axis=1),
        "tanh": xp.tanh,
        "transpose": lambda x: xp.reshape(x.T, x.T.shape, copy=True),
        "where": xp.where,
    }


def spellings(problem: Problem) -> Spellings:
    named = {
        "add_at": "x index values",
        "maximum_at": "x index values",
        "scatter_sum": "x index values",
        "setitem_at": "x mask values",
        "take_along_axis": "x index",
    }.get(problem.operation)
    inputs = map(problem.load, named.split()) if named else problem.load_all()
    # Copies, which lie in huge pages as the pool's and the benchmark's arrays do.
    arrays = [xp.from_numpy(array) for array in inputs]
    function = functions(problem)[problem.operation]
    initial = xp.tensor(arrays[0]) if problem.operation in IN_PLACE else None

    def restore() -> None:
        if initial is not None:
            arrays[0][...] = initial

    yield Spelling(problem.operation, lambda: function(*arrays), restore)


OPERATIONS = [
    "add",
    "argsort",
    "concat",
    "cumulative_sum",
    "matmul",
    "scatter_sum",
    "sigmoid",
    "sparse_softmax",
    "sparse_softmax_backward",
    "sum",
    "take_along_axis",
    "tanh",
    "transpose",
    "where",
]
PEER = Peer(
    xp.__version__, dict.fromkeys([*IN_PLACE, *OPERATIONS], spellings), lambda _: None, np.asarray
)
