"""The neighbour search in vesin, which keeps its buffers between calls, as xp does."""

from functools import partial

import numpy as np
import vesin

from xp_perf.peers.problem import Array, Peer, Problem, Spelling, Spellings


def neighbour_search(problem: Problem) -> Spellings:
    x, cell, cutoff = (problem.load(name) for name in ("positions", "cell", "cutoff"))
    for threads in (0, 1):
        for quantities in ("ijD", "PD"):
            search = vesin.NeighborList(cutoff=cutoff.item(), full_list=True, n_threads=threads)
            name = f"{quantities}, {'one thread' if threads else 'all threads'}"
            yield Spelling(name, partial(search.compute, x, cell, True, quantities, copy=False))


def squared_lengths_by_centre(found: list[Array]) -> Array:
    centres = found[0] if found[0].ndim == 1 else found[0][:, 0]
    return np.bincount(centres, np.sum(found[-1] ** 2, axis=1))


PEER = Peer(
    version=vesin.__version__,
    operations={"neighbour_search": neighbour_search},
    wait=lambda result: None,
    to_numpy=squared_lengths_by_centre,
)
