"""The workloads in NumPy. Indices are intp, which NumPy would otherwise convert on each call."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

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

Ways = dict[str, Callable[[], object]]


def writing(out: Array, ways: Ways, initial: Array | int = -1) -> Spellings:
    """Spellings that leave their result in `out`."""

    def run(way: Callable[[], object]) -> Array:
        way()
        return out

    for name, way in ways.items():
        yield Spelling(name, partial(run, way), partial(np.copyto, out, initial))


def row_updates(ufunc: np.ufunc, x: Array, index: Array, values: Array) -> Ways:
    width = x.shape[1]
    columns = np.arange(width)

    def bincount_columns() -> None:
        for k in range(width):
            x[:, k] += np.bincount(index, values[:, k], len(x))

    def at_columns() -> None:
        for k in range(width):
            ufunc.at(x[:, k], index, values[:, k])

    def at_flat() -> None:
        # In blocks, so that the expanded index stays in the cache.
        rows = max(1, (1 << 15) // width)
        for start in range(0, len(index), rows):
            flat = index[start : start + rows, None] * width + columns
            ufunc.at(x.reshape(-1), flat.reshape(-1), values[start : start + rows].reshape(-1))

    ways: Ways = {}
    if x.flags.c_contiguous:
        ways[f"{ufunc.__name__}.at, flattened"] = at_flat
    if width <= NARROW_ROW:
        ways[f"{ufunc.__name__}.at by column"] = at_columns
        if ufunc is np.add:
            ways["bincount by column"] = bincount_columns
    return ways | {f"{ufunc.__name__}.at": partial(ufunc.at, x, index, values)}


def after(first: Callable[[], object], ways: Ways) -> Ways:
    def both(way: Callable[[], object]) -> None:
        first()
        way()

    return {name: partial(both, way) for name, way in ways.items()}


def update_at(ufunc: np.ufunc, problem: Problem) -> Spellings:
    x, index = problem.load("x"), problem.load("index").astype(np.intp)
    return writing(x, row_updates(ufunc, x, index, problem.load("values")), problem.load("x"))


def segment_sum(problem: Problem) -> Spellings:
    ids, offsets = problem.segments()
    values, out = problem.load("values"), problem.empty_result()
    ways: Ways = {}
    if offsets is not None:
        ways["add.reduceat"] = partial(np.add.reduceat, values, offsets[:-1], 0, out=out)
    return writing(out, ways | after(partial(out.fill, 0), row_updates(np.add, out, ids, values)))


def bincount(problem: Problem) -> Spellings:
    index, weights = problem.load("index").astype(np.intp), problem.load("values")
    out = problem.empty_result()
    yield Spelling("bincount", lambda: np.bincount(index, weights, out.size))
    ways: Ways = {"add.at": partial(np.add.at, out, index, weights)}
    yield from writing(out, after(partial(out.fill, 0), ways))


def take_along_axis(problem: Problem) -> Spellings:
    x, index, out = problem.load("x"), problem.load("index"), problem.empty_result()
    width = x.shape[2]
    flat, columns = np.empty_like(index), np.arange(width)

    def take_columns() -> None:
        for k in range(width):
            np.take(x[0, :, k], index[0, :, k], out=out[0, :, k], mode="wrap")

    def take_flat() -> None:
        np.add(np.multiply(index, width, out=flat), columns, out=flat)
        np.take(x.reshape(-1), flat, out=out, mode="wrap")

    yield from writing(out, {"take by column": take_columns, "take, flattened": take_flat})
    yield Spelling("take_along_axis", lambda: np.take_along_axis(x, index, 1))


def scatter_sum(problem: Problem) -> Spellings:
    x, index, values = problem.load("x"), problem.load("index"), problem.load("values")
    out = problem.empty_result()
    width = x.shape[2]

    def at_columns() -> None:
        for k in range(width):
            np.add.at(out[0, :, k], index[0, :, k], values[0, :, k])

    def bincount_columns() -> None:
        for k in range(width):
            out[0, :, k] += np.bincount(index[0, :, k], values[0, :, k], x.shape[1])

    def at_flat() -> None:
        flat = index * width + np.arange(width)
        np.add.at(out.reshape(-1), flat.reshape(-1), values.reshape(-1))

    ways: Ways = {
        "add.at by column": at_columns,
        "bincount by column": bincount_columns,
        "add.at, flattened": at_flat,
    }
    return writing(out, after(partial(np.copyto, out, x), ways))


def sigmoid(problem: Problem) -> Spellings:
    x, out = problem.load("x"), problem.empty_result()

    def in_blocks(length: int) -> None:
        for start in range(0, x.size, length):
            y = out[start : start + length]
            np.exp(np.negative(x[start : start + length], out=y), out=y)
            np.divide(1, np.add(y, 1, out=y), out=y)

    whole, blocked = partial(in_blocks, x.size), partial(in_blocks, 1 << 15)
    return writing(out, {"1 / (1 + exp(-x))": whole, "1 / (1 + exp(-x)), in blocks": blocked})


def setitem_at(problem: Problem) -> Spellings:
    x, mask, values = problem.load("x"), problem.load("mask"), problem.load("values")
    ways: Ways = {
        "x[flatnonzero(mask)] = values": lambda: x.__setitem__(np.flatnonzero(mask), values),
        "x[mask] = values": lambda: x.__setitem__(mask, values),
        "place": lambda: np.place(x, mask, values),
    }
    return writing(x, ways, problem.load("x"))


SegmentTotal = Callable[[np.ufunc, Array], Array]
"""Reduces each segment, and gives every entry its segment's result."""


def segment_totals(problem: Problem) -> Iterator[tuple[str, SegmentTotal]]:
    ids, offsets = problem.segments()
    axis, count = problem.axis, int(ids.max()) + 1
    spread = problem.empty_result()

    def take(totals: Array) -> Array:
        return np.take(totals, ids, axis, out=spread, mode="wrap")

    def at_columns(ufunc: np.ufunc, data: Array) -> Array:
        totals = np.full((data.shape[1], count), 0 if ufunc is np.add else -np.inf, data.dtype)
        for k, column in enumerate(totals):
            ufunc.at(column, ids, data[:, k])
        return take(np.ascontiguousarray(totals.T))

    if offsets is None:
        yield "ufunc.at by column, take", at_columns
        return
    starts, lengths = offsets[:-1], np.diff(offsets)
    yield (
        "reduceat, repeat",
        lambda f, data: np.repeat(f.reduceat(data, starts, axis), lengths, axis),
    )
    yield "reduceat, take", lambda f, data: take(f.reduceat(data, starts, axis))


def softmax(problem: Problem) -> Spellings:
    x, y = problem.load("x"), problem.empty_result()

    def forward(total: SegmentTotal) -> None:
        np.exp(np.subtract(x, total(np.maximum, x), out=y), out=y)
        np.divide(y, total(np.add, y), out=y)

    return writing(y, {name: partial(forward, total) for name, total in segment_totals(problem)})


def softmax_backward(problem: Problem) -> Spellings:
    y, dy, dx = problem.load("y"), problem.load("dy"), problem.empty_result()

    def backward(total: SegmentTotal) -> None:
        np.subtract(dy, total(np.add, np.multiply(y, dy, out=dx)), out=dx)
        np.multiply(y, dx, out=dx)

    return writing(dx, {name: partial(backward, total) for name, total in segment_totals(problem)})


def generators() -> Iterator[tuple[str, np.random.Generator]]:
    for bits in (np.random.PCG64, np.random.SFC64):
        yield bits.__name__, np.random.Generator(bits(0))


def draw(method: str, problem: Problem) -> Spellings:
    out = problem.empty_result()
    for name, generator in generators():
        way = partial(getattr(generator, method), out=out, dtype=out.dtype)
        yield from writing(out, {f"{name} {method}": way})


def randperm(problem: Problem) -> Spellings:
    for name, generator in generators():
        yield Spelling(f"{name} permutation", partial(generator.permutation, problem.shape[0]))


def full(problem: Problem) -> Spellings:
    out = problem.empty_result()
    return writing(out, {"fill": partial(out.fill, FILL_VALUE)})


def arange(problem: Problem) -> Spellings:
    yield Spelling("arange", lambda: np.arange(problem.shape[0], dtype=np.int64))


def dense(problem: Problem) -> Spellings:
    """The standard's functions, on the inputs in their order."""
    x, out, axis = problem.load_all(), problem.empty_result(), problem.axis

    def select_into() -> None:
        np.copyto(out, x[2])
        np.copyto(out, x[1], where=x[0])

    if problem.operation == "where":
        yield Spelling("where", partial(np.where, *x))
    if problem.operation == "argsort":
        yield Spelling("argsort, stable", partial(np.argsort, x[0], kind="stable"))
        return
    ways: Ways = {
        "add": lambda: np.add(x[0], x[1], out=out),
        "where": select_into,
        "tanh": lambda: np.tanh(x[0], out=out),
        "sum": lambda: np.sum(x[0], axis, out=out),
        "cumulative_sum": lambda: np.cumsum(x[0], out=out),
        "concat": lambda: np.concatenate(x, axis, out=out),
        "transpose": lambda: np.copyto(out, x[0].T),
        "matmul": lambda: np.matmul(x[0], x[1], out=out),
    }
    yield from writing(out, {f"{problem.operation}, out": ways[problem.operation]})


PEER = Peer(
    version=np.__version__,
    operations={
        "add_at": partial(update_at, np.add),
        "maximum_at": partial(update_at, np.maximum),
        "segment_sum": segment_sum,
        "bincount": bincount,
        "take_along_axis": take_along_axis,
        "scatter_sum": scatter_sum,
        "sigmoid": sigmoid,
        "setitem_at": setitem_at,
        "sparse_softmax": softmax,
        "segment_softmax": softmax,
        "sparse_softmax_backward": softmax_backward,
        "rand": partial(draw, "random"),
        "randn": partial(draw, "standard_normal"),
        "randperm": randperm,
        "full": full,
        "arange": arange,
        **dict.fromkeys(DENSE_OPERATIONS, dense),
    },
    wait=lambda result: None,
    to_numpy=np.asarray,
)
