"""Compares a potential with PyTorch, by way of a neighbour list that owes nothing to xp."""

import itertools

import numpy as np
import torch
import xp_kokkos as xp

CUTOFF = 3.0
ELEMENTS = ["H", "C", "O"]
TOLERANCES = {torch.float32: 1e-4, torch.float64: 1e-10}


def crystal(atoms=11, seed=0):
    """Some pairs have two edges, but no atom is its own neighbour, so no two edges tie."""
    rng = np.random.default_rng(seed)
    side = int(np.ceil(atoms ** (1 / 3)))
    cell = 1.6 * side * (np.eye(3) + rng.uniform(-0.08, 0.08, (3, 3)))
    sites = rng.permutation(list(itertools.product(range(side), repeat=3)))[:atoms]
    positions = (sites + rng.uniform(0, 0.4, (atoms, 3))) / side @ cell
    return rng.permutation(atoms) % len(ELEMENTS), positions, cell


def edges_of(positions, cell):
    """Tries every pair in every nearby image, and lists each atom's edges nearest first."""
    shifts = np.array(list(itertools.product(range(-2, 3), repeat=3))) @ cell
    lengths = np.linalg.norm(positions[None, :, None] - positions[:, None, None] + shifts, axis=-1)
    centres, neighbours, images = np.nonzero((lengths > 0) & (lengths < CUTOFF))
    order = np.lexsort((lengths[centres, neighbours, images], centres))
    return [torch.tensor(each[order]) for each in (centres, neighbours, shifts[images])]


def in_torch(energy, structure, dtype=torch.float64, **parameters):
    types, positions, cell = structure
    centres, neighbours, shifts = edges_of(positions, cell)
    x = torch.tensor(positions, requires_grad=True)
    vectors = (x[neighbours] - x[centres] + shifts).to(dtype)
    rest = [torch.tensor(each, dtype=dtype) for each in parameters.values()]
    energies = energy(torch.tensor(types), centres.clone(), neighbours.clone(), vectors, *rest)
    (slopes,) = torch.autograd.grad(energies.sum() + 0 * x.sum(), x)
    return energies.detach().numpy(), -slopes.numpy()


def converted(energy, dtype=torch.float64, **options):
    dtype = xp.float32 if dtype == torch.float32 else xp.float64
    return xp.Potential.from_torch(energy, cutoff=CUTOFF, elements=ELEMENTS, dtype=dtype, **options)


def assert_agrees(
    potential, energy, dtype=torch.float64, structure=None, tolerance=None, **parameters
):
    types, positions, cell = structure = structure or crystal()
    found = potential(types.tolist(), positions.tolist(), cell=cell.tolist(), **parameters)
    expected = in_torch(energy, structure, dtype, **parameters)
    for ours, theirs in zip((found.energies, found.forces), expected, strict=True):
        allowed = (tolerance or TOLERANCES[dtype]) * np.abs(theirs).max() + 1e-13
        np.testing.assert_allclose(ours.tolist(), theirs, rtol=0, atol=allowed, equal_nan=False)


def assert_converts(energy, dtype=torch.float64, **options):
    potential = converted(energy, dtype, **options)
    assert_agrees(potential, energy, dtype)
    return potential


def summed(terms, centres, types):
    return terms.new_zeros(types.shape + terms.shape[1:]).index_add(0, centres, terms)
