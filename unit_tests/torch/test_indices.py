"""On structures that the check never meets, xp fails where PyTorch does, and agrees elsewhere."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import xp_kokkos as xp
from reference import assert_agrees, converted, in_torch, summed

TABLE = torch.arange(12.0).double().view(4, 3) ** 2
CELL = 50 * np.eye(3)
# Each takes an index into an axis of 4 for every edge, and the lengths of the edges.
USES = {
    "subscript": lambda k, r: TABLE[k],
    "take": lambda k, r: TABLE[:, 0].take(k),
    # PyTorch also wraps an index past the end here, which xp refuses.
    "take_along_dim": lambda k, r: TABLE.take_along_dim(k.clamp(max=3)[:, None], 0),
    "index_select": lambda k, r: TABLE.index_select(0, k),
    "embedding": lambda k, r: F.embedding(k, TABLE),
    "gather of rows": lambda k, r: TABLE.gather(0, k[:, None].expand(-1, 3)),
    "gather": lambda k, r: (r[:, None] * TABLE[:, 0]).gather(1, k[:, None]),
    "one_hot": lambda k, r: F.one_hot(k, 4).double() @ TABLE,
    "one_hot of a symbolic width": lambda k, r: F.one_hot(k, 2 * len(r)).double().cumsum(1),
    "index_add": lambda k, r: TABLE[:, 0].index_add(0, k, r).square(),
    "index_reduce": lambda k, r: TABLE[:, 0].index_reduce(0, k, r, "amax"),
    "index_copy": lambda k, r: TABLE[:, 0].index_copy(0, k, torch.ones_like(r)),
    "index_fill": lambda k, r: TABLE.index_fill(0, k, 7),
    "index_put": lambda k, r: TABLE[:, 0].index_put((k,), r, accumulate=True).square(),
    "index_put of two": lambda k, r: TABLE.index_put((k, 0 * k), r, accumulate=True).square(),
    "scatter of one": lambda k, r: (r[:, None] * TABLE[:, 0]).scatter(1, k[:, None], 7.0),
    "scatter": lambda k, r: TABLE.T.scatter(1, torch.stack([k, 0 * k]), 7.0),
    "scatter by row": lambda k, r: TABLE.scatter(0, torch.stack([k, 0 * k], 1), 7.0),
    "scatter_add": lambda k, r: TABLE.scatter_add(
        0, torch.stack([k] * 3, 1), r[:, None].repeat(1, 3)
    ).square(),
    "scatter_reduce": lambda k, r: TABLE.T.scatter_reduce(
        1, torch.stack([k, 0 * k]), torch.stack([r, r]), "amin"
    ),
    "bincount": lambda k, r: k.clamp(max=3).bincount(r.detach(), minlength=4).square(),
}


def assert_does_as_pytorch(energy, positions):
    potential = converted(energy)
    structure = types, positions, _ = np.zeros(len(positions), int), np.array(positions), CELL
    try:
        in_torch(energy, structure)
    except (IndexError, RuntimeError):
        with pytest.raises(xp.Error, match=r"out of range|negative|cannot take the shape"):
            potential(types.tolist(), positions.tolist(), cell=CELL.tolist())
    else:
        assert_agrees(potential, energy, structure=structure)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("stray", [-1, 4])
@pytest.mark.parametrize("name", USES)
def test_an_index_that_strays_at_short_range(name, stray):
    def energy(types, centres, neighbours, vectors):
        r = vectors.norm(dim=1)
        found = USES[name](torch.where(r < 0.3, stray, 1), r).sum()
        return summed(r, centres, types) + 1e-3 * found

    assert_does_as_pytorch(energy, [[0, 0, 0], [0.2, 0, 0]])


PARTS = {
    "topk": lambda r: r.topk(3).values,
    "split": lambda r: r.split([3, len(r) - 3])[0],
    "slice": lambda r: r[:3],
    "cropping": lambda r: F.pad(r, (0, -3)),
    "zeros": lambda r: r.new_ones(len(r) - 3),
}


@pytest.mark.parametrize("name", PARTS)
def test_a_part_of_too_few_edges(name):
    def energy(types, centres, neighbours, vectors):
        return PARTS[name](vectors.norm(dim=1)).sum().expand(len(types))

    assert_does_as_pytorch(energy, [[0, 0, 0], [1.0, 0, 0]])


def test_more_edges_than_a_narrow_integer_counts():
    def energy(types, centres, neighbours, vectors):
        ones, zeros = torch.ones_like(centres, dtype=torch.int8), (0 * types).to(torch.int8)
        has_edges = zeros.scatter_reduce(0, centres, ones, "amax", include_self=False)
        return summed(vectors.norm(dim=1), centres, types) + has_edges

    assert_does_as_pytorch(energy, np.random.default_rng(0).uniform(0, 1.5, (130, 3)))
