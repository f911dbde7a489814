"""A Python integer that does not fit is an error, and never turns into a float."""

import operator

import numpy as np
import pytest
import xp_kokkos as xp

HUGE = [2**64, 2**70, -(2**63) - 1, 10**400, -(10**400)]


@pytest.mark.parametrize("number", HUGE)
@pytest.mark.parametrize(
    "call",
    [
        lambda x, n: x + n,
        lambda x, n: n * x,
        lambda x, n: x // n,
        lambda x, n: operator.iadd(x, n),
        lambda x, n: operator.setitem(x, 0, n),
        lambda x, n: x + [1, n],  # noqa: RUF005
        lambda x, n: xp.maximum(x, n),
        lambda x, n: xp.where(x > 1, x, n),
        lambda x, n: xp.add_at(x, [0], n),
        lambda x, n: xp.asarray(n),
        lambda x, n: xp.asarray([1, n]),
        lambda x, n: xp.asarray([1.5, n], dtype=xp.int64),
        lambda x, n: xp.full(2, n),
        lambda x, n: xp.arange(n, n + 3),
    ],
)
def test_an_integer_result_is_refused(call, number):
    x = xp.asarray([1, 2])
    with pytest.raises(OverflowError, match="does not fit"):
        call(x, number)
    assert x.tolist() == [1, 2]


def test_a_floating_result_takes_it():
    assert (xp.asarray([1.0]) * 2**70).tolist() == [2.0**70]
    assert (xp.asarray([1]) / 2**70).tolist() == [2.0**-70]
    assert xp.asarray([0.5, 2**70]).tolist() == [0.5, 2.0**70]
    assert xp.full(1, 2**70, dtype=xp.float32).tolist() == [2.0**70]
    assert xp.arange(0, 2**70, 2**69, dtype=xp.float64).tolist() == [0, 2.0**69]
    assert xp.result_type(xp.int8, 2**70) == xp.int8


def test_integers_beside_floats_keep_every_digit():
    assert xp.asarray([2**53 + 1, 1.5], dtype=xp.int64).tolist() == [2**53 + 1, 1]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int64", "uint64"])
@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_comparisons_are_python_s(dtype, name):
    ends = [False, True] if dtype == "bool" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    compare = getattr(operator, name)
    x = xp.asarray(np.array(ends, dtype))
    for number in [*HUGE, -1, 0, 300, 2**63 - 1, 2**63, 2**64 - 1]:
        assert compare(x, number).tolist() == [compare(end, number) for end in ends], number
    assert xp.clip(xp.asarray([5], dtype=xp.int8), -(2**70), 2**70).tolist() == [5]


@pytest.mark.parametrize("k", [*HUGE, 2**63, -0x5A5A_5A5A_0000_0000])
def test_a_diagonal_may_lie_any_distance_outside(k):
    ones = xp.ones((2, 3))
    assert not xp.any(xp.eye(2, 3, k=k))
    assert xp.all(xp.tril(ones, k=k) == int(k > 0))
    assert xp.all(xp.triu(ones, k=k) == int(k < 0))
