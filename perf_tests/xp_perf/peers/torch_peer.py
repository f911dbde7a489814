"""The workloads in eager PyTorch."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

from xp_perf.peers.problem import (
    DENSE_OPERATIONS,
    FILL_VALUE,
    NARROW_ROW,
    Array,
    Peer,
    Problem,
    Spelling,
    Spellings,
)

Tensor = Any
Ways = dict[str, Callable[[], Tensor]]
"""Each way returns the result."""

torch.set_grad_enabled(False)


def tensor(problem: Problem, array: Array) -> Tensor:
    return torch.from_numpy(array).to(problem.device)


def load(problem: Problem, *names: str) -> list[Tensor]:
    return [tensor(problem, problem.load(name)) for name in names]


def empty_result(problem: Problem) -> Tensor:
    return tensor(problem, problem.empty_result())


def writing(out: Tensor, ways: Ways, initial: Tensor | None = None) -> Spellings:
    restore = partial(out.fill_, -1) if initial is None else partial(out.copy_, initial)
    for name, way in ways.items():
        yield Spelling(name, way, restore)


def after(first: Callable[[], object], ways: Ways) -> Ways:
    def both(way: Callable[[], Tensor]) -> Tensor:
        first()
        return way()

    return {name: partial(both, way) for name, way in ways.items()}


def along(axis: int, index: Tensor, like: Tensor) -> Tensor:
    """A vector of indices broadcast to a matrix, without a copy."""
    return index.unsqueeze(1 - axis).expand_as(like)


def row_sums(x: Tensor, index: Tensor, values: Tensor) -> Ways:
    wide, narrow = index.long(), index.int()
    expanded = along(0, wide, values)

    def by_column() -> Tensor:
        for k in range(x.shape[1]):
            x[:, k].scatter_add_(0, wide, values[:, k])
        return x

    ways: Ways = {
        "scatter_add_": partial(x.scatter_add_, 0, expanded, values),
        "index_add_": partial(x.index_add_, 0, wide, values),
        "scatter_add_, int32": partial(x.scatter_add_, 0, along(0, narrow, values), values),
        "index_add_, int32": partial(x.index_add_, 0, narrow, values),
        "scatter_add_, transposed": lambda: x.T.scatter_add_(1, expanded.T, values.T).T,
        "index_add_, transposed": lambda: x.T.index_add_(1, wide, values.T).T,
        "scatter_reduce_": partial(x.scatter_reduce_, 0, expanded, values, "sum"),
        "index_put_": partial(x.index_put_, (wide,), values, accumulate=True),
    }
    if x.shape[1] <= NARROW_ROW:
        ways["scatter_add_ by column"] = by_column
    return ways


def add_at(problem: Problem) -> Spellings:
    x, index, values, initial = load(problem, "x", "index", "values", "x")
    return writing(x, row_sums(x, index, values), initial)


def maximum_at(problem: Problem) -> Spellings:
    x, index, values, initial = load(problem, "x", "index", "values", "x")
    wide = index.long()
    expanded = along(0, wide, values)
    ways: Ways = {
        "scatter_reduce_": partial(x.scatter_reduce_, 0, expanded, values, "amax"),
        "scatter_reduce_, transposed": lambda: (
            x.T.scatter_reduce_(1, expanded.T, values.T, "amax").T
        ),
        "index_reduce_": partial(x.index_reduce_, 0, wide, values, "amax"),
    }
    return writing(x, ways, initial)


def segment_sum(problem: Problem) -> Spellings:
    ids, offsets = problem.segments()
    (values,), out = load(problem, "values"), empty_result(problem)
    if offsets is not None:
        reduce = partial(torch.segment_reduce, offsets=tensor(problem, offsets), unsafe=True)
        yield Spelling("segment_reduce", partial(reduce, values, "sum"))
    yield from writing(out, after(out.zero_, row_sums(out, tensor(problem, ids), values)))


def bincount(problem: Problem) -> Spellings:
    (index, weights), out = load(problem, "index", "values"), empty_result(problem)
    for dtype, ids in (("int64", index.long()), ("int32", index)):
        yield Spelling(f"bincount, {dtype}", partial(torch.bincount, ids, weights, len(out)))
        ways: Ways = {
            f"scatter_add_, {dtype}": partial(out.scatter_add_, 0, ids, weights),
            f"index_add_, {dtype}": partial(out.index_add_, 0, ids, weights),
        }
        yield from writing(out, after(out.zero_, ways))


def take_along_axis(problem: Problem) -> Spellings:
    (x, index), out = load(problem, "x", "index"), empty_result(problem)

    def transposed(ids: Tensor) -> Tensor:
        torch.gather(x.mT, 2, ids.mT, out=out.mT)
        return out

    ways: Ways = {"take_along_dim": partial(torch.take_along_dim, x, index, 1, out=out)}
    for dtype, ids in (("int64", index), ("int32", index.int())):
        ways[f"gather, {dtype}"] = partial(torch.gather, x, 1, ids, out=out)
        ways[f"gather, transposed, {dtype}"] = partial(transposed, ids)
    return writing(out, ways)


def scatter_sum(problem: Problem) -> Spellings:
    (x, index, values), out = load(problem, "x", "index", "values"), empty_result(problem)

    def transposed(ids: Tensor) -> Tensor:
        return out.copy_(x).mT.scatter_add_(2, ids.mT, values.mT).mT

    ways: Ways = {}
    for dtype, ids in (("int64", index), ("int32", index.int())):
        ways[f"scatter_add, {dtype}"] = partial(torch.scatter_add, x, 1, ids, values, out=out)
        ways[f"scatter_add_, transposed, {dtype}"] = partial(transposed, ids)
    ways["scatter_reduce"] = partial(torch.scatter_reduce, x, 1, index, values, "sum", out=out)
    return writing(out, ways)


def sigmoid(problem: Problem) -> Spellings:
    (x,), out = load(problem, "x"), empty_result(problem)
    return writing(out, {"sigmoid": partial(torch.sigmoid, x, out=out)})


def setitem_at(problem: Problem) -> Spellings:
    x, mask, values, initial = load(problem, "x", "mask", "values", "x")
    ways: Ways = {
        "masked_scatter_": partial(x.masked_scatter_, mask, values),
        "index_put_": partial(x.index_put_, (mask,), values),
        "nonzero, index_copy_": lambda: x.index_copy_(0, mask.nonzero().squeeze(1), values),
    }
    return writing(x, ways, initial)


Reducer = Callable[[str, Tensor], Tensor]
"""Takes the "max" or the "sum" of each segment."""
Spreader = Callable[[Tensor], Tensor]
"""Gives every entry its segment's value."""
SegmentWays = Iterator[tuple[str, Reducer, Spreader]]


def segment_ways(problem: Problem) -> SegmentWays:
    host_ids, host_offsets = problem.segments()
    axis, ids, spread = problem.axis, tensor(problem, host_ids), empty_result(problem)
    expanded = along(axis, ids, spread)
    shape = list(problem.shape)
    shape[axis] = int(host_ids.max()) + 1
    totals = spread.new_empty(shape)

    def scatter(kind: str, data: Tensor) -> Tensor:
        if kind == "sum":
            return totals.zero_().scatter_add_(axis, expanded, data)
        return totals.fill_(-math.inf).scatter_reduce_(axis, expanded, data, "amax")

    def index(kind: str, data: Tensor) -> Tensor:
        if kind == "sum":
            return totals.zero_().index_add_(axis, ids, data)
        return scatter(kind, data)

    def gather(values: Tensor) -> Tensor:
        return torch.gather(values, axis, expanded, out=spread)

    def select(values: Tensor) -> Tensor:
        return torch.index_select(values, axis, ids, out=spread)

    reducers: dict[str, Reducer] = {"scatter_add_": scatter, "index_add_": index}
    if host_offsets is not None:
        offsets = tensor(problem, host_offsets)
        offsets = offsets.expand(shape[0], -1).contiguous() if axis == 1 else offsets
        reducers["segment_reduce"] = lambda kind, data: torch.segment_reduce(
            data, kind, offsets=offsets, axis=axis, unsafe=True
        )
    for name, reducer in reducers.items():
        yield f"{name}, gather", reducer, gather
        yield f"{name}, index_select", reducer, select


def softmax(ways: Callable[[Problem], SegmentWays], problem: Problem) -> Spellings:
    (x,), y = load(problem, "x"), empty_result(problem)

    def forward(reduce: Reducer, spread: Spreader) -> Tensor:
        torch.sub(x, spread(reduce("max", x)), out=y).exp_()
        return y.mul_(spread(reduce("sum", y).reciprocal_()))

    return writing(
        y, {name: partial(forward, reduce, spread) for name, reduce, spread in ways(problem)}
    )


def softmax_backward(ways: Callable[[Problem], SegmentWays], problem: Problem) -> Spellings:
    (y, dy), dx = load(problem, "y", "dy"), empty_result(problem)

    def backward(reduce: Reducer, spread: Spreader) -> Tensor:
        return dx.addcmul_(y, spread(reduce("sum", torch.mul(y, dy, out=dx))), value=-1)

    return writing(
        dx, {name: partial(backward, reduce, spread) for name, reduce, spread in ways(problem)}
    )


def create(name: str, problem: Problem) -> Spellings:
    out = empty_result(problem)
    ways: Ways = {
        "uniform_": out.uniform_,
        "normal_": out.normal_,
        "randperm": partial(torch.randperm, len(out), out=out),
        "fill_": partial(out.fill_, FILL_VALUE),
        "arange": partial(torch.arange, len(out), out=out),
    }
    return writing(out, {name: ways[name]})


def dense(problem: Problem) -> Spellings:
    """The standard's functions, on the inputs in their order."""
    x = [tensor(problem, array) for array in problem.load_all()]
    out, axis = empty_result(problem), problem.axis
    functions: Ways = {
        "add": partial(torch.add, *x),
        "where": partial(torch.where, *x),
        "tanh": partial(torch.tanh, *x),
        "sum": partial(torch.sum, *x, axis),
        "cumulative_sum": partial(torch.cumsum, *x, 0),
        "argsort": partial(torch.argsort, *x, stable=True),
        "concat": partial(torch.cat, x, axis),
        "transpose": lambda: x[0].T.contiguous(),
        "matmul": partial(torch.matmul, *x),
    }
    name = problem.operation
    function: Callable[..., Tensor] = functions[name]
    reusing = (lambda: out.copy_(x[0].T)) if name == "transpose" else partial(function, out=out)
    return writing(out, {f"{name}, out": reusing, name: function})


def wait(result: Tensor | None) -> None:
    if result is not None and not result.is_cpu:
        getattr(torch, result.device.type).synchronize()


def to_numpy(result: Tensor) -> Array:
    array: Array = result.cpu().numpy()
    return array


PEER = Peer(
    version=str(torch.__version__),
    operations={
        "add_at": add_at,
        "maximum_at": maximum_at,
        "segment_sum": segment_sum,
        "bincount": bincount,
        "take_along_axis": take_along_axis,
        "scatter_sum": scatter_sum,
        "sigmoid": sigmoid,
        "setitem_at": setitem_at,
        "sparse_softmax": partial(softmax, segment_ways),
        "segment_softmax": partial(softmax, segment_ways),
        "sparse_softmax_backward": partial(softmax_backward, segment_ways),
        "rand": partial(create, "uniform_"),
        "randn": partial(create, "normal_"),
        "randperm": partial(create, "randperm"),
        "full": partial(create, "fill_"),
        "arange": partial(create, "arange"),
        **dict.fromkeys(DENSE_OPERATIONS, dense),
    },
    wait=wait,
    to_numpy=to_numpy,
    startup_seconds=0.2,
)
