"""The element-wise functions against NumPy."""

import itertools
import re
from pathlib import Path

import numpy as np
from driver import EVERY, FLOATS, INEXACT, INTEGERS, ORDERED, Case, XpError

TABLE = Path(__file__).parents[2] / "include/xp/detail/function_table.hpp"
ROWS = re.findall(r"^  X\((\w+), (\d), (\w+), \w+, (\w+)\)", TABLE.read_text(), re.M)
KINDS = {
    "any": "biufc",
    "ordered": "biuf",
    "numeric": "iufc",
    "real_numeric": "iuf",
    "floating": "biufc",
    "real_floating": "biuf",
    "integer": "iu",
    "integer_or_bool": "biu",
    "logical": "biufc",
}


def power(a, b):
    if a.dtype.kind in "fc":
        return np.where((a == 0) & (b.real > 0) & (a.dtype.kind == "c"), 0, np.power(a, b))
    # NumPy refuses negative exponents.
    return np.where(b >= 0, a ** np.maximum(b, 0), np.where(abs(a) == 1, a ** (b & 1), 0))


def floor_divide(a, b):
    if a.dtype.kind != "f":
        return a // b
    # The standard's special cases, where NumPy follows Python.
    return np.where(np.isfinite(a / b) & np.isfinite(b), a // b, np.floor(a / b))


def extreme(a, b, larger):
    # NumPy leaves the choice between zeros open.
    zeros = np.where(np.signbit(a) == larger, b, a) if a.dtype.kind == "f" else a
    return np.where(a == b, zeros, (np.maximum if larger else np.minimum)(a, b))


def whole_or(function):
    return lambda x: function(x) if x.dtype.kind in "fc" else x


SPELLINGS = {
    "bitwise_invert": np.invert,
    "bitwise_left_shift": np.left_shift,
    "bitwise_right_shift": np.right_shift,
    "pow": power,
    "floor_divide": floor_divide,
    "maximum": lambda a, b: extreme(a, b, True),
    "minimum": lambda a, b: extreme(a, b, False),
    "sign": lambda x: np.where(x == 0, 0, x / abs(x)) if x.dtype.kind == "c" else np.sign(x),
    **{name: whole_or(getattr(np, name)) for name in ("ceil", "floor", "trunc", "round")},
    **{
        f"a{name}": getattr(np, f"arc{name}")
        for name in ["cos", "cosh", "sin", "sinh", "tan", "tan2", "tanh"]
    },
}


class Elementwise(Case):
    def compare(self, row, *operands):
        name, _, domain, kernel = row
        dtype = np.result_type(*(x.dtype for x in operands if isinstance(x, np.ndarray)))
        if dtype.kind not in KINDS[domain]:
            with self.assertRaisesRegex(XpError, f"xp::{name}: .*{dtype}"):
                self.xp(name, *operands)
            return
        if "floating" in domain and dtype.kind in "biu":
            dtype = np.dtype("f8")
        given = np.broadcast_arrays(*(np.asarray(x).astype(dtype) for x in operands))
        flat = [x.ravel() for x in given]
        reference = SPELLINGS.get(name) or getattr(np, name)
        expected = np.asarray(reference(*flat))
        ulps = scale = 0
        if name != "nextafter" and (kernel == "costly" or dtype.kind == "c") and dtype.kind in "fc":
            wide = reference(*(x.astype("g" if dtype.kind == "f" else "G") for x in flat))
            expected = wide.astype(expected.dtype)
            ulps, scale = (256, 1) if dtype.kind == "c" else (4, name == "logaddexp")
            # Off CUDA these are Kokkos's, which keep to neither branch cuts nor infinities.
            special = kernel == "costly" or not np.isfinite(expected).all()
            if self.on_device and dtype.kind == "c" and special:
                return
        elif name in ("pow", "sign"):
            expected = expected.astype(dtype)
        if name == "sign" and dtype.kind == "f":
            expected = expected + dtype.type(0)
        self.check(name, expected.reshape(given[0].shape), *operands, ulps=ulps, scale=scale)

    def test_the_table_is_read(self):
        self.assertEqual(len(ROWS), 66)

    def test_every_dtype_with_broadcasting(self):
        for row, dtype in itertools.product(ROWS, EVERY):
            with self.subTest(row[0], dtype=dtype):
                shape = self.shape()
                shapes = [self.stretchable(shape) for _ in range(int(row[1]))]
                self.compare(row, *(self.wild(dtype, shape) for shape in shapes))

    def test_every_pair_of_special_values(self):
        for row, dtype in itertools.product(ROWS, INTEGERS + FLOATS):
            with self.subTest(row[0], dtype=dtype):
                values = self.special(dtype)
                self.compare(row, *[values, values[:, None]][: int(row[1])])

    def test_complex_functions_off_their_branch_cuts(self):
        for (name, arity, domain, _), dtype in itertools.product(ROWS, INEXACT[2:]):
            if domain == "floating" or name == "pow":
                operands = [self.smooth(dtype, (30,)) for _ in range(int(arity))]
                expected = (SPELLINGS.get(name) or getattr(np, name))(*operands).astype(dtype)
                self.check(name, expected, *operands, ulps=512, scale=1)

    def test_every_pair_of_dtypes(self):
        rows = [row for row in ROWS if row[0] in ("subtract", "less", "divide", "bitwise_or")]
        for row, first, second in itertools.product(rows, EVERY, EVERY):
            self.compare(row, self.whole(first, (2, 3)), self.whole(second, (3,)) + second.type(1))

    def test_a_number_adopts_the_dtype(self):
        for row, dtype in itertools.product(ROWS, INTEGERS + FLOATS):
            if row[1] == "2":
                x = self.whole(dtype, self.shape())
                self.compare(row, *self.pick([(x, 2), (3, x)]))
        x = np.arange(3, dtype="i1")
        self.check("add", x + np.array([0.5]), x, 0.5)
        self.check("multiply", x.astype("c8") * 1j, x.astype("f4"), 1j)
        self.check("add", np.array([3, 2]), np.array([True, False]), 2)

    def test_sizes_that_reach_the_threads(self):
        shapes = [(70001,), (20000, 3), (300, 33), (30, 1100), (3, 200, 130)]
        rows = [row for row in ROWS if row[0] in ("add", "tanh", "less")]
        for row, shape in itertools.product(rows, shapes):
            other = self.smooth(self.pick(FLOATS), self.stretchable(shape))
            self.compare(row, *[self.smooth(self.pick(FLOATS), shape), other][: int(row[1])])

    def test_where(self):
        for first, second in itertools.product(EVERY, EVERY):
            shape = self.shape()
            dtypes = self.pick(EVERY), first, second
            condition, a, b = (self.whole(dtype, self.stretchable(shape)) for dtype in dtypes)
            dtype = np.result_type(first, second)
            self.check(
                "where", np.where(condition, a.astype(dtype), b.astype(dtype)), condition, a, b
            )
            self.check("where", np.where(condition, a, np.ones((), first)), condition, a, True)

    def test_clip(self):
        for dtype in ORDERED[1:] * 4:
            x = self.wild(dtype, self.shape(1))
            low, high = (self.wild(dtype, self.stretchable(x.shape)) for _ in range(2))
            self.check("clip", np.minimum(np.maximum(x, low), high), x, min=low, max=high, ulps=1)
            self.check("clip", np.maximum(x, dtype.type(2)), x, min=2)
            self.check("clip", np.minimum(x, dtype.type(2)), x, max=2)
        x = np.array([0, 200], "u1")
        self.check("clip", x, x, min=-5, max=300)
