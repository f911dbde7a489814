"""The time that a potential's dense matrix products would take if each ran once, at full speed."""

import re
import time
from typing import Any

import xp_kokkos as xp

_SIDE, _LAYERS, _ROWS = 96, 16, 1 << 15


def multiply_adds(potential: xp.Potential, atoms: int, edges: int) -> int:
    """The listing names a product in each region that computes it, and here it counts once."""
    counts, length = {}, 0
    for line in str(potential).splitlines():
        if region := re.match(r"stream along \[?(?:(\d+) \* )?(atoms|edges)", line):
            length = int(region[1] or 1) * (atoms if region[2] == "atoms" else edges)
        elif product := re.match(r" +(%\d+) = .*# (\d+) multiply-adds", line):
            counts[product[1]] = length * int(product[2])
    return sum(counts.values())


def multiply_adds_per_second() -> float:
    """This is the best rate of a chain of float32 products whose rows stay in the cache."""
    weights = xp.full((_SIDE, _SIDE), 1 / _SIDE, dtype=xp.float32)

    def chain(x: xp.Array) -> xp.Array:
        rows = x[:, None] * xp.linspace(1, 2, _SIDE, dtype=xp.float32)
        for _ in range(_LAYERS):
            rows = rows @ weights
        return xp.sum(rows, axis=1)

    program = xp.capture(chain, [xp.Input(xp.float32, ("rows",))])
    times = []
    for _ in range(20):
        start = time.perf_counter()
        program(xp.ones(_ROWS, dtype=xp.float32))
        times.append(time.perf_counter() - start)
    return _ROWS * _LAYERS * _SIDE**2 / min(times)


def seconds_of_products(potential: xp.Potential, positions: Any, cell: Any) -> float:
    graph = xp.NeighbourGraph.from_positions(xp.asarray(positions), potential.cutoff, cell=cell)
    count = multiply_adds(potential, graph.offsets.size - 1, graph.centres.size)
    return count / multiply_adds_per_second()
