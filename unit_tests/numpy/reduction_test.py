"""Reductions, scans, searches and sorts against NumPy."""

import itertools

import numpy as np
from driver import EVERY, FLOATS, INEXACT, NUMERIC, ORDERED, Case, XpError

LARGE = [(70001,), (9000, 3), (3, 9000), (260, 270), (5, 300, 40), (2, 20000), (4200, 9)]


class Reductions(Case):
    def cases(self, dtypes, fewest=0, empty=True, repeats=8):
        for dtype in dtypes * repeats:
            yield dtype, self.shape(fewest, empty=empty)
        for shape in LARGE:
            yield self.pick(dtypes), shape
            yield self.pick(FLOATS), shape

    def test_sums_and_truth(self):
        for dtype, shape in self.cases(EVERY):
            x = self.whole(dtype, shape)
            options = {"axis": self.axes(x.ndim), "keepdims": self.pick([False, True])}
            self.check("sum", np.sum(x, **options), x, ulps=0.1, **options)
            self.check("sum", np.sum(x, dtype="c16", **options), x, dtype="complex128", **options)
            for name in ("all", "any", "count_nonzero"):
                expected = (
                    np.sum(x != 0, **options) if name[0] == "c" else getattr(np, name)(x, **options)
                )
                self.check(name, expected, x, **options)

    def test_products(self):
        for dtype, shape in self.cases(EVERY):
            units = np.array([1, -1, 1j] if dtype.kind == "c" else [1, -1]).astype(dtype)
            x = np.asarray(units[self.random.integers(len(units), size=shape)])
            axis = self.axes(x.ndim)
            self.check("prod", np.prod(x, axis), x, axis=axis)
            if x.ndim:
                axis = self.axis(x.ndim)
                self.check("cumulative_prod", np.cumprod(x, axis), x, axis=axis)

    def test_extremes_and_their_positions(self):
        for (dtype, shape), name in itertools.product(
            self.cases(ORDERED, empty=False), ["max", "min"]
        ):
            x = self.pick([self.wild, self.whole])(dtype, shape)
            options = {"axis": self.axes(x.ndim), "keepdims": self.pick([False, True])}
            self.check(name, getattr(np, name)(x, **options), x, ulps=0.1, **options)
            options["axis"] = self.pick([None, self.axis(x.ndim)]) if x.ndim else None
            self.check(f"arg{name}", getattr(np, f"arg{name}")(x, **options), x, **options)
        for name in ("max", "argmin"):
            with self.assertRaisesRegex(XpError, f"xp::{name}: .*nothing to choose"):
                self.xp(name, np.zeros((2, 0)), axis=1)
            self.assertEqual(self.xp(name, np.zeros((0, 2)), axis=1)[0].shape, (0,))

    def test_moments_and_norms(self):
        for dtype, shape in self.cases(INEXACT, empty=False):
            x = self.smooth(dtype, shape)
            wide, real = x.astype("c16" if dtype.kind == "c" else "f8"), x.real.dtype
            options = {"axis": self.axes(x.ndim), "keepdims": self.pick([False, True])}
            close = {"ulps": 64, "scale": 1, **options}
            self.check("mean", np.mean(wide, **options).astype(dtype), x, **close)
            self.check("std", np.std(wide, **options).astype(real), x, **close)
            self.check(
                "var", (np.var(wide, ddof=0.5, **options)).astype(real), x, correction=0.5, **close
            )
            for order, norm in {
                0.0: np.sum(x != 0, **options),
                1.0: np.sum(abs(wide), **options),
                2.0: np.sum(abs(wide) ** 2, **options) ** 0.5,
                -1.5: np.sum(abs(wide) ** -1.5, **options) ** (1 / -1.5),
                np.inf: np.max(abs(wide), **options),
                -np.inf: np.min(abs(wide), **options),
            }.items():
                self.check("vector_norm", np.asarray(norm).astype(real), x, ord=order, **close)
        self.check("mean", np.float64(1.5), np.array([1, 2], "i1"))
        self.check("mean", np.float64(np.nan), np.zeros(0))
        self.check("var", np.float64(np.nan), np.ones(1), correction=1.0)

    def test_cumulative_sums_and_differences(self):
        for dtype, shape in self.cases(NUMERIC, fewest=1):
            x = self.whole(dtype, shape)
            axis = self.axis(x.ndim)
            sums = np.cumsum(x, axis)
            self.check("cumulative_sum", sums, x, axis=axis, ulps=0.1)
            if x.size < 1000:
                with_zero = np.insert(sums, 0, 0, axis)
                self.check(
                    "cumulative_sum", with_zero, x, axis=axis, include_initial=True, ulps=0.1
                )
                options = {
                    "axis": axis,
                    "n": self.between(1, 3),
                    **self.pick([{}, {"prepend": x}, {"append": x}]),
                }
                self.check("diff", np.diff(x, **options), x, **options)

    def test_sorts_are_stable_in_both_directions(self):
        for dtype, shape in self.cases(ORDERED, fewest=1):
            x = self.wild(dtype, shape)
            axis = self.axis(x.ndim) if x.size < 1000 else int(np.argmax(shape))
            rising = np.argsort(x, axis, kind="stable")
            backwards = np.argsort(np.flip(x, axis), axis, kind="stable")
            falling = np.flip(shape[axis] - 1 - backwards, axis)
            for order, descending in ((rising, False), (falling, True)):
                self.check("argsort", order, x, axis=axis, descending=descending)
            self.check("sort", np.take_along_axis(x, falling, axis), x, axis=axis, descending=True)

    def test_searches(self):
        for dtype, shape in self.cases(ORDERED, fewest=1, repeats=4):
            x, table = self.wild(dtype, shape), self.wild(dtype, (self.between(0, 40),))
            side, order = self.pick(["left", "right"]), np.argsort(table)
            places = np.searchsorted(table[order], x, side)
            self.check("searchsorted", places, table[order], x, side=side)
            self.check("searchsorted", places, table, x, side=side, sorter=order)
            self.check("nonzero", np.nonzero(x), x)
        self.check("searchsorted", np.int64(2), np.arange(4), 1.5, side="left")

    def test_sets(self):
        for dtype, shape in self.cases(EVERY, repeats=3):
            x, others = self.wild(dtype, shape), self.wild(dtype, self.shape(most=2))
            values, first, inverse, counts = np.unique(x, True, True, True, equal_nan=False)
            inverse = inverse.reshape(shape)
            self.check("unique_all", [values, first, inverse, counts], x, ulps=0.1)
            if x.size < 1000:
                self.check("unique_counts", [values, counts], x, ulps=0.1)
                self.check("unique_inverse", [values, inverse], x, ulps=0.1)
                self.check("unique_values", values, x, ulps=0.1)
            found, invert = (x[..., None] == others.ravel()).any(-1), self.pick([False, True])
            self.check("isin", found != invert, x, others, invert=invert)
