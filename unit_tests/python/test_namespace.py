"""The bindings against NumPy. The kernels themselves are tested in C++."""

import copy
import inspect
import operator
import re
from pathlib import Path

import numpy as np
import pytest
import xp_kokkos as xp

STANDARD = (Path(__file__).parents[1] / "standard_names.txt").read_text().split()
A = np.arange(24.0).reshape(2, 3, 4) % 7 - 2.5
M = np.array([[2.0, 1, 0], [0, 3, 1], [1, 0, 4]])
INDEX = np.array([2, 0, 2, 1])


def assert_same(found, expected):
    if isinstance(expected, tuple):
        assert isinstance(found, tuple)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
        return
    assert isinstance(found, xp.Array)
    np.testing.assert_allclose(
        np.asarray(found.to_device("cpu")), expected, 1e-13, 1e-14, strict=True
    )


def test_every_function_has_a_docstring_and_a_stub():
    stubs = (Path(xp.__file__).parent / "_core/__init__.pyi").read_text()
    functions = {name for name in dir(xp) if callable(getattr(xp, name)) and name[0] != "_"}
    assert set(STANDARD) <= functions
    for name in functions:
        function = getattr(xp, name)
        assert re.search(r"(?m)^[A-Za-z0-9`(].*\.$", function.__doc__), name
        if function.__module__ == "xp_kokkos._core":
            assert re.search(rf"(?m)^(def|class) {name}\b", stubs), name


@pytest.mark.parametrize(
    "expression",
    [
        "xp.zeros((2, 0), dtype=xp.int8)",
        "xp.ones(3)",
        "xp.full((2,), 7)",
        "xp.full_like(a, 2, dtype=xp.int16)",
        "xp.ones_like(i)",
        "xp.arange(5)",
        "xp.arange(1, 2, 0.25)",
        "xp.linspace(0, 1, 4, endpoint=False)",
        "xp.eye(2, 3, k=1)",
        "xp.asarray([[1, 2.5], [True, 4]])",
        "xp.asarray([2**63, 1], dtype=xp.uint64)",
        "xp.asarray([[], []])",
        "xp.asarray(1j)",
        "xp.asarray([a[0], a[1]])",
        "xp.asarray(range(3))",
        "xp.asarray([1.9, 0], dtype=xp.int8)",
        "xp.astype(a, xp.float32)",
        "xp.clip(a, None, 1)",
        "xp.where(a > 0, a, 0)",
        "xp.atan2(a, 2)",
        "2**i",
        "-a // 2",
        "~i << 1",
        "a.mT @ m",
        "m.T",
        "a[1, ::-2, None, ...]",
        "a[:, i, i]",
        "a[a > 0]",
        "a[[1, 0]]",
        "a[True]",
        "i == [2, 0, 0, 1]",
        "a[-(10**30) : 10**30]",
        "a[i[3]]",
        "xp.sum(a, axis=(0, -1), keepdims=True)",
        "xp.prod(i, dtype=xp.float32)",
        "xp.std(a, axis=1, correction=1)",
        "xp.max(a)",
        "xp.cumulative_sum(a, axis=1, include_initial=True)",
        "xp.argmin(a, axis=2)",
        "xp.diff(a, n=2, prepend=a)",
        "xp.sort(a, axis=1)",
        "xp.nonzero(a > 0)",
        "tuple(xp.unique_all(i))",
        "xp.searchsorted(xp.sort(i), i, side='right')",
        "xp.isin(i, 2, invert=True)",
        "xp.concat([a, a], axis=None)",
        "xp.stack((m, m), axis=2)",
        "xp.unstack(m, axis=1)",
        "xp.meshgrid(i, i[:2], indexing='ij')",
        "xp.broadcast_arrays(a, a[0])",
        "xp.roll(a, (1, 2), axis=(0, 2))",
        "xp.repeat(i, i)",
        "xp.tile(m, (2, 1))",
        "xp.triu(a, k=1)",
        "xp.reshape(a, (-1, 6))",
        "xp.moveaxis(a, 0, -1)",
        "xp.expand_dims(m, axis=(0, 3))",
        "xp.flip(a, axis=1)",
        "xp.take(a, i, axis=1)",
        "xp.take_along_axis(a, i[None, None], axis=2)",
        "xp.bincount(i, a[0, 0], minlength=5)",
        "xp.tensordot(a, m, axes=([1], [0]))",
        "xp.vecdot(a, a, axis=-2)",
        "xp.linalg.solve(m, m.T)",
        "xp.linalg.vector_norm(a, axis=1, ord=1)",
    ],
)
def test_as_numpy(expression, device):
    names = {"a": A, "m": M, "i": INDEX}
    expected = eval(expression, {"xp": np} | names)
    assert_same(
        eval(expression, {"xp": xp} | {k: xp.asarray(v, device=device) for k, v in names.items()}),
        expected,
    )


@pytest.mark.parametrize(
    "name", ["iadd", "isub", "imul", "itruediv", "ifloordiv", "imod", "ipow", "imatmul"]
)
def test_in_place_operators_write_the_elements(name, device):
    x = xp.tensor(M, device=device)
    window = x[...]
    assert getattr(operator, name)(x, xp.asarray(M + 1, device=device)) is x
    assert_same(window, getattr(operator, name)(M.copy(), M + 1))


def test_random_subscripts_read_and_write_as_numpy(device):
    random = np.random.default_rng(1)
    choices = [None, 1, -1, slice(None, None, -1), slice(1, 9), [1, 0], np.array([[0], [1]])]
    for _ in range(300):
        key = tuple(choices[k] for k in random.integers(len(choices), size=3))
        ours = tuple(xp.asarray(k, device=device) if isinstance(k, np.ndarray) else k for k in key)
        x, expected = xp.tensor(A, device=device), A.copy()
        assert_same(x[ours], A[key])
        x[ours] = expected[key] = 9
        assert_same(x, expected)


def test_signatures():
    assert str(inspect.signature(xp.clip)) == "(x, min=None, max=None)"
    assert str(inspect.signature(xp.meshgrid)) == "(*arrays, indexing='xy')"


def test_python_numbers():
    x = xp.asarray([[1, 2]], dtype=xp.uint8)
    assert (x.tolist(), len(x), [row.shape for row in x], x.size) == ([[1, 2]], 1, [(2,)], 2)
    assert (int(x[0, 1] / 3), float(x[0, 0]), complex(x[0, 0]), [5, 6][x[0, 0]]) == (0, 1, 1, 6)
    assert repr(x) == "Array([[1 2]], dtype=uint8)"
    copy.deepcopy(x)[0, 0] = 9
    assert x[0, 0] == 1
    assert (x == None) is False  # noqa: E711


@pytest.mark.parametrize(
    "kind, message, call",
    [
        (ValueError, "do not broadcast", lambda x: x + x[:2]),
        (IndexError, "axis = 3", lambda x: xp.sum(x, axis=3)),
        (ValueError, "axis = 3", lambda x: xp.sum(x, axis=3)),
        (IndexError, "index 5", lambda x: x[5]),
        (IndexError, "only integers", lambda x: x[1.5]),
        (TypeError, "must be integers", lambda x: x << 1),
        (TypeError, "cannot make an array of a str", lambda x: xp.asarray(["a"])),
        (TypeError, "buffer format", lambda x: xp.asarray(np.zeros(2, ">f8"))),
        (TypeError, "one element", float),
        (OverflowError, "300 does not fit int8", lambda x: xp.asarray([300], dtype=xp.int8)),
        (OverflowError, "does not fit int64", lambda x: xp.asarray([2**64], dtype=xp.int64)),
        (MemoryError, "cannot allocate", lambda x: xp.zeros(2**55)),
        (ValueError, "ragged", lambda x: xp.asarray([[1], [2, 3]])),
        (ValueError, "ragged", lambda x: xp.asarray([1, [2]])),
        (ValueError, "8", lambda x: xp.zeros((1,) * 9)),
        (ValueError, "no device 'tpu'", lambda x: xp.Device("tpu")),
        (RuntimeError, "on no tape", lambda x: x.grad),
    ],
)
def test_errors_are_those_of_numpy(kind, message, call):
    with pytest.raises(kind, match=message):
        call(xp.ones(3))


def test_indexed_and_sparse_functions():
    i, data = xp.from_numpy(INDEX), A[0].T.copy()
    expected = np.zeros((3, 3))
    np.add.at(expected, INDEX, data)
    assert_same(xp.add_at(xp.zeros((3, 3)), i, xp.from_numpy(data)), expected)
    assert_same(xp.segment_sum(xp.from_numpy(data), xp.IndexPlan(i, 3)), expected)
    assert_same(xp.take(i, i - 1, mode="skip_negative"), np.array([0, 0, 0, 2]))
    assert_same(xp.segment_softmax(xp.zeros(4), i, 3, denominator=1), 1 / np.array([3, 2, 3, 2]))

    q = xp.from_numpy(M)
    powers = np.exp(0.5 * M @ M.T)
    everything = xp.pairs_within_rows(xp.asarray([0, 3]))
    assert_same(
        xp.sparse_attention(everything, q, q, q, scale=0.5), powers / powers.sum(1)[:, None] @ M
    )
    graph = xp.NeighbourGraph.from_pairs(q, xp.asarray([0, 2]), xp.asarray([1, 0]))
    assert_same(graph.vectors, M[[1, 0]] - M[[0, 2]])
    assert_same(xp.spmm(graph, xp.asarray([2.0, 3]), q), np.array([2 * M[1], 0 * M[0], 3 * M[0]]))


def test_graphs_from_lists_may_be_deterministic():
    x, i, j = xp.from_numpy(M), xp.asarray([0, 2]), xp.asarray([1, 0])
    for graph in (
        xp.NeighbourGraph.from_pairs(x, i, j, deterministic=True),
        xp.NeighbourGraph.from_padded(x, xp.asarray([[1], [-1], [0]]), deterministic=True),
    ):
        first, second = M[1] - M[0], M[0] - M[2]
        forces = xp.add_forces(xp.zeros_like(x), graph, graph.vectors)
        assert_same(forces, np.array([first - second, -first, second]))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_the_tangents_at_an_infinity_follow_the_standard(dtype):
    for far, near in (np.inf, 2.0), (np.inf, -2.0), (-np.inf, 1.0), (-np.inf, -0.0):
        one, zero = np.sign(far), np.copysign(0, near)
        for function, z, expected in (
            (xp.tanh, complex(far, near), complex(one, zero)),
            (xp.tan, complex(near, far), complex(zero, one)),
        ):
            assert repr(complex(function(xp.asarray(dtype(z))))) == repr(expected)


def test_a_generator_restarts():
    generator = xp.Generator(5)
    state = generator.state
    first = xp.randn(generator, (4,))
    assert not xp.any(xp.randn(generator, 4) == first)
    generator.state = state
    assert xp.all(xp.randn(generator, 4) == first)
    assert sorted(xp.randperm(generator, 5).tolist()) == list(range(5))
