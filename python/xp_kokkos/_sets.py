"""The set functions that return named tuples."""

from typing import NamedTuple

from xp_kokkos._core import Array, _unique_all, _unique_counts, _unique_inverse


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_all(x: Array, /) -> UniqueAll:
    """The distinct values, where each first occurs, which each element is, and their counts."""
    return UniqueAll(*_unique_all(x))


def unique_counts(x: Array, /) -> UniqueCounts:
    """The distinct values, and how often each occurs."""
    return UniqueCounts(*_unique_counts(x))


def unique_inverse(x: Array, /) -> UniqueInverse:
    """The distinct values, and which of them each element is."""
    return UniqueInverse(*_unique_inverse(x))
