"""A workload's CRS graph in the forms that a user would prepare once."""

import numpy as np

from xp_perf.peers.problem import Array, Problem


class Graph:
    def __init__(self, problem: Problem) -> None:
        self.offsets = problem.load("offsets")
        self.columns = problem.load("columns")
        self.atoms = self.offsets.size - 1
        self.degrees = np.diff(self.offsets)
        self.rows = np.repeat(np.arange(self.atoms, dtype=np.int32), self.degrees)
        self.mask: Array = np.arange(self.degrees.max()) < self.degrees[:, None]
        """Which slots of the padded form, (atoms, largest degree), hold an edge."""

    def padded(self, per_edge: Array) -> Array:
        """Zero in the empty slots."""
        slots = np.zeros(self.mask.shape, per_edge.dtype)
        slots[self.mask] = per_edge
        return slots

    def neighbours(self) -> Array:
        """An empty slot names its own atom, so that no one atom collects all of the padding."""
        own = np.arange(self.atoms, dtype=np.int32)[:, None]
        return np.where(self.mask, self.padded(self.columns), own)

    def transposed(self) -> tuple[Array, Array, Array]:
        """The transpose's offsets and columns, and the edge that each of its entries came from."""
        order = np.argsort(self.columns, kind="stable")
        offsets = np.searchsorted(self.columns[order], np.arange(self.atoms + 1))
        return offsets, self.rows[order], order
