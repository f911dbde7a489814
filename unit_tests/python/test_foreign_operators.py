"""NumPy's and PyTorch's operators and functions, with an xp array among their operands."""

import operator
from itertools import product

import numpy as np
import pytest
import xp_kokkos as xp

ARITHMETIC = ["+", "-", "*", "/", "//", "%", "**"]
BITWISE = ["&", "|", "^", "<<", ">>"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]


def operands(symbol):
    dtype = np.int64 if symbol in BITWISE else np.float64
    return np.array([[7, 2], [3, 5]], dtype), np.array([[2, 1], [3, 2]], dtype)


def applied(symbol, left, right):
    return eval(f"left {symbol} right")


def updated(symbol, left, right):
    names = {"left": left, "right": right}
    exec(f"left {symbol}= right", names)
    return names["left"]


def left_operand(library, values):
    return values.copy() if library == "numpy" else pytest.importorskip(library).tensor(values)


@pytest.mark.parametrize(
    "library, symbol",
    [("numpy", "@"), *product(["numpy", "torch"], [*ARITHMETIC, *BITWISE])],
)
def test_an_in_place_operator_writes_into_its_left_operand(library, symbol):
    left, right = operands(symbol)
    target = left_operand(library, left)
    flipped = xp.flip(xp.asarray(right[::-1, ::-1].copy()))
    assert updated(symbol, target, flipped) is target
    assert target.tolist() == applied(symbol, left, right).tolist()


@pytest.mark.parametrize("library", ["numpy", "torch"])
@pytest.mark.parametrize("symbol", [*ARITHMETIC, *BITWISE, *COMPARISONS, "@"])
def test_the_other_operators_are_left_to_xp(library, symbol):
    left, right = operands(symbol)
    whole = left_operand(library, left)
    for first in [whole] if symbol == "@" else [whole, whole[0, 0]]:
        result = applied(symbol, first, xp.asarray(right))
        assert isinstance(result, xp.Array)
        assert result.tolist() == applied(symbol, np.asarray(first), right).tolist()


def test_numpy_updates_through_the_operator_module_too():
    f = np.zeros(2)
    assert operator.iadd(f, xp.ones(2, device="cpu")) is f
    assert f.tolist() == [1, 1]


def test_a_gradient_is_kept_or_refused():
    tape = xp.Tape()
    x = tape.leaf(xp.ones(2, device="cpu"))
    f = np.array([2.0, 3.0])
    tape.backward(xp.sum(operator.mul(f, x) + np.float64(10) * x))
    assert x.grad.tolist() == [12, 13]
    with pytest.raises(BufferError, match="detach"):
        f += x
    assert f.tolist() == [2, 3]


def test_numpy_s_functions_stay_numpy_s():
    x = xp.asarray([1.0, 4.0], device="cpu")
    for result, expected in [
        (np.sqrt(x), [1, 2]),
        (np.add(x, x), [2, 8]),
        (np.multiply(np.ones(2), x), [1, 4]),
        (np.maximum(np.array([2.0, 2.0]), x), [2, 4]),
        (np.add(np.ones(2), x, dtype=np.float32), [2, 5]),
        (np.add.outer(x, x), [[2, 5], [5, 8]]),
        (np.negative(x, where=x > 2, out=np.zeros(2)), [0, -4]),
    ]:
        assert type(result) is np.ndarray
        assert result.tolist() == expected
    assert np.sum(x) == 5
    masked = np.ma.array([1.0, 1.0], mask=[False, True])
    alias = masked
    alias += x
    assert masked.tolist() == [2, None]


def test_pytorch_takes_xp_s_arrays_as_data_and_as_sizes():
    torch = pytest.importorskip("torch")
    assert torch.Tensor(xp.ones(2, device="cpu")).tolist() == [1, 1]
    assert torch.zeros(xp.asarray(2), 3).shape == (2, 3)
