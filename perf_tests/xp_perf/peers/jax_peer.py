"""The workloads in JAX: jitted, with the destination donated so that its buffer is reused."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from xp_perf.peers.problem import FILL_VALUE, NARROW_ROW, Array, Peer, Problem, Spelling, Spellings

Function = Callable[..., Any]
IN_BOUNDS = "promise_in_bounds"

jax.config.update("jax_enable_x64", True)


def put(problem: Problem, array: Array) -> Any:
    """JAX has no strides, so column-major data is held as its transpose: the same bytes."""
    stored = array.T if problem.column_major else array
    return jnp.array(stored, device=jax.devices(problem.device)[0])


def load(problem: Problem, *names: str) -> list[Any]:
    return [put(problem, problem.load(name)) for name in names]


def each_dtype(problem: Problem, index: Array) -> Iterator[tuple[str, Any]]:
    for dtype in ("int32", "int64"):
        yield dtype, put(problem, index.astype(dtype))


class Stored:
    """A result held as its transpose, which becomes an array only when it is checked."""

    def __init__(self, transpose: Any) -> None:
        self.transpose = transpose


def in_place(
    problem: Problem, name: str, function: Function, initial: Array, *operands: Any
) -> Spelling:
    """`function(x, *operands)` returns the new x, which takes over the old one's buffer."""

    def on_transposes(*stored: Any) -> Any:
        return function(*(array.T for array in stored)).T

    traced = on_transposes if problem.column_major else function
    jitted = jax.jit(traced, donate_argnums=0, keep_unused=True)
    state = None

    def restore() -> Any:
        nonlocal state
        state = put(problem, initial)
        return state

    def run() -> Any:
        nonlocal state
        state = jitted(state, *operands)
        return state

    return Spelling(name, (lambda: Stored(run())) if problem.column_major else run, restore)


def producing(problem: Problem, name: str, function: Function, *operands: Any) -> Spelling:
    """`function(*operands)` writes over its previous result."""
    spoiled = np.broadcast_to(np.array(-1, problem.dtype), problem.shape)
    return in_place(problem, name, lambda _, *rest: function(*rest), spoiled, *operands)


def update_at(method: str, problem: Problem) -> Spellings:
    x, (values,) = problem.load("x"), load(problem, "values")

    def rows(target: Any, index: Any, updates: Any) -> Any:
        return getattr(target.at[index], method)(updates, mode=IN_BOUNDS)

    def columns(target: Any, index: Any, updates: Any) -> Any:
        updated = [rows(target[:, k], index, updates[:, k]) for k in range(x.shape[1])]
        return jnp.stack(updated, axis=1)

    def mapped(target: Any, index: Any, updates: Any) -> Any:
        return jax.lax.map(lambda pair: rows(pair[0], index, pair[1]), (target.T, updates.T)).T

    for dtype, index in each_dtype(problem, problem.load("index")):
        yield in_place(problem, f"at.{method}, {dtype}", rows, x, index, values)
    if x.shape[1] <= NARROW_ROW:
        (index,) = load(problem, "index")
        yield in_place(problem, f"at.{method} by column", columns, x, index, values)
        yield in_place(problem, f"at.{method}, lax.map", mapped, x, index, values)


def segment_sum(problem: Problem) -> Spellings:
    ids, offsets = problem.segments()
    (values,) = load(problem, "values")
    total = partial(
        jax.ops.segment_sum,
        num_segments=problem.shape[0],
        indices_are_sorted=offsets is not None,
        mode=IN_BOUNDS,
    )
    for dtype, index in each_dtype(problem, ids):
        yield producing(problem, f"segment_sum, {dtype}", total, values, index)


def bincount(problem: Problem) -> Spellings:
    (weights,) = load(problem, "values")
    count = partial(jnp.bincount, length=problem.shape[0])
    yield from segment_sum(problem)
    yield producing(problem, "bincount", count, *load(problem, "index"), weights)


def take_along_axis(problem: Problem) -> Spellings:
    (x,) = load(problem, "x")
    for dtype, index in each_dtype(problem, problem.load("index")):
        for mode in (IN_BOUNDS, "clip"):
            take = partial(jnp.take_along_axis, axis=1, mode=mode)
            yield producing(problem, f"take_along_axis, {mode}, {dtype}", take, x, index)


def scatter_sum(problem: Problem) -> Spellings:
    x, values = load(problem, "x", "values")
    width = problem.shape[2]

    def indexed(target: Any, index: Any, updates: Any) -> Any:
        return target.at[0, index, jnp.arange(width, dtype=index.dtype)].add(
            updates, mode=IN_BOUNDS
        )

    def flattened(target: Any, index: Any, updates: Any) -> Any:
        flat = (index * width + jnp.arange(width, dtype=index.dtype)).ravel()
        return target.ravel().at[flat].add(updates.ravel(), mode=IN_BOUNDS).reshape(target.shape)

    for dtype, index in each_dtype(problem, problem.load("index")):
        yield producing(problem, f"at.add, flattened, {dtype}", flattened, x, index, values)
        yield producing(problem, f"at.add, {dtype}", indexed, x, index, values)


def sigmoid(problem: Problem) -> Spellings:
    yield producing(problem, "nn.sigmoid", jax.nn.sigmoid, *load(problem, "x"))


def setitem_at(problem: Problem) -> Spellings:
    x, (mask, values) = problem.load("x"), load(problem, "mask", "values")

    def by_cumsum(target: Any, selected: Any, updates: Any) -> Any:
        positions = jnp.cumsum(selected, dtype=jnp.int32) - 1
        return jnp.where(selected, updates.at[positions].get(mode="clip"), target)

    def by_nonzero(target: Any, selected: Any, updates: Any) -> Any:
        places = target.at[jnp.flatnonzero(selected, size=updates.size)]
        return places.set(updates, indices_are_sorted=True, unique_indices=True, mode=IN_BOUNDS)

    yield in_place(problem, "cumsum, where", by_cumsum, x, mask, values)
    yield in_place(problem, "flatnonzero, at.set", by_nonzero, x, mask, values)


def forward(total: Function, x: Any) -> Any:
    terms = jnp.exp(x - total(jax.ops.segment_max, x))
    return terms / total(jax.ops.segment_sum, terms)


def backward(total: Function, y: Any, dy: Any) -> Any:
    return y * (dy - total(jax.ops.segment_sum, y * dy))


def over_segments(formula: Function, names: tuple[str, ...], problem: Problem) -> Spellings:
    host_ids, offsets = problem.segments()
    count, is_sorted = int(host_ids.max()) + 1, offsets is not None
    operands = load(problem, *names)

    def entries_first(ids: Any, *data: Any) -> Any:
        def total(reduce: Function, values: Any) -> Any:
            totals = reduce(values, ids, count, indices_are_sorted=is_sorted, mode=IN_BOUNDS)
            return totals.at[ids].get(indices_are_sorted=is_sorted, mode=IN_BOUNDS)

        return formula(total, *data)

    def transposed(ids: Any, *data: Any) -> Any:
        return entries_first(ids, *(array.T for array in data)).T

    def vectorised(ids: Any, *data: Any) -> Any:
        return jax.vmap(partial(entries_first, ids))(*data)

    def head_by_head(ids: Any, *data: Any) -> Any:
        return jax.lax.map(lambda head: entries_first(ids, *head), data)

    def unrolled(ids: Any, *data: Any) -> Any:
        return jnp.stack([entries_first(ids, *head) for head in zip(*data, strict=True)])

    ways: dict[str, Function] = {"segment ops": entries_first}
    if problem.axis == 1:
        ways = {
            "segment ops, transposed": transposed,
            "segment ops, vmap": vectorised,
            "segment ops, lax.map": head_by_head,
            "segment ops, unrolled": unrolled,
        }
    for dtype, ids in each_dtype(problem, host_ids):
        for name, way in ways.items():
            yield producing(problem, f"{name}, {dtype}", way, ids, *operands)


def draw(sampler: Function, problem: Problem) -> Spellings:
    sample = partial(sampler, shape=problem.shape, dtype=problem.dtype)
    for kind in ("threefry2x32", "rbg"):
        yield producing(
            problem, f"{sampler.__name__}, {kind}", sample, jax.random.key(0, impl=kind)
        )


def randperm(problem: Problem) -> Spellings:
    permute = partial(jax.random.permutation, x=problem.shape[0])
    yield producing(problem, "permutation", permute, jax.random.key(0))


def full(problem: Problem) -> Spellings:
    value = put(problem, np.array(FILL_VALUE))
    yield producing(problem, "full", partial(jnp.full, problem.shape), value)


def arange(problem: Problem) -> Spellings:
    yield producing(problem, "arange", partial(jnp.arange, problem.shape[0], dtype=jnp.int64))


def wait(result: Any) -> None:
    (result.transpose if isinstance(result, Stored) else result).block_until_ready()


def to_numpy(result: Any) -> Array:
    # A copy, because a buffer that NumPy has seen directly can no longer be donated.
    if isinstance(result, Stored):
        return np.asarray(jnp.copy(result.transpose)).T
    return np.asarray(jnp.copy(result))


PEER = Peer(
    version=jax.__version__,
    operations={
        "add_at": partial(update_at, "add"),
        "maximum_at": partial(update_at, "max"),
        "segment_sum": segment_sum,
        "bincount": bincount,
        "take_along_axis": take_along_axis,
        "scatter_sum": scatter_sum,
        "sigmoid": sigmoid,
        "setitem_at": setitem_at,
        "sparse_softmax": partial(over_segments, forward, ("x",)),
        "segment_softmax": partial(over_segments, forward, ("x",)),
        "sparse_softmax_backward": partial(over_segments, backward, ("y", "dy")),
        "rand": partial(draw, jax.random.uniform),
        "randn": partial(draw, jax.random.normal),
        "randperm": randperm,
        "full": full,
        "arange": arange,
    },
    wait=wait,
    to_numpy=to_numpy,
    startup_seconds=5.0,
)
