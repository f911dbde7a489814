"""Matrix products, small systems and network layers against NumPy."""

import itertools
import math

import numpy as np
from driver import FLOATS, INEXACT, NUMERIC, Case, XpError

erfc = np.vectorize(math.erfc, otypes="d")
# In the order of xp::Activation.
ACTIVATIONS = {
    "none": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "tanh": np.tanh,
    "silu": lambda x: x / (1 + np.exp(-x)),
    "gelu": lambda x: x * erfc(-x / math.sqrt(2)) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2,
}
# Rows, inner and columns that reach each kernel, and the edges of their tiles.
PRODUCTS = [(900, 50, 37), (131, 138, 4), (70, 150, 130), (3, 200, 300), (5, 4500, 7), (1, 9000, 1)]


class Linalg(Case):
    def product(self, a, b):
        dtype = np.result_type(a.dtype, b.dtype)
        self.check("matmul", a.astype(dtype) @ b.astype(dtype), a, b, ulps=0.1)

    def test_matmul_with_batches_and_vectors(self):
        for dtype in NUMERIC * 4 + FLOATS * 40:
            batch = self.shape(most=2)
            rows, inner, columns = (self.pick([0, 1, 1, 2, 3, 5, 8, 13, 17, 33]) for _ in range(3))
            a = self.pick([(*self.stretchable(batch), rows, inner)] * 4 + [(inner,)])
            b = self.pick([(*self.stretchable(batch), inner, columns)] * 4 + [(inner,)])
            self.product(
                self.whole(dtype, a), self.whole(self.pick([dtype, self.pick(NUMERIC)]), b)
            )

    def test_matmul_at_sizes_that_reach_the_threads(self):
        for (rows, inner, columns), dtype in itertools.product(PRODUCTS, INEXACT):
            self.product(self.whole(dtype, (rows, inner)), self.whole(dtype, (inner, columns)))
        self.product(self.whole(FLOATS[1], (60, 20, 30)), self.whole(FLOATS[1], (60, 30, 4)))

    def test_other_products(self):
        for dtype in NUMERIC * 4:
            left, shared, right = (self.shape(most=2) for _ in range(3))
            a, b = self.whole(dtype, left + shared), self.whole(dtype, shared + right)
            self.check("tensordot", np.tensordot(a, b, len(shared)), a, b, len(shared), ulps=0.1)
            axes = tuple(range(len(shared)))[::-1], tuple(range(len(shared)))
            self.check("tensordot", np.tensordot(a.T, b, axes), a.T, b, *axes, ulps=0.1)
            u, v = (self.whole(dtype, (*self.stretchable(left), 3, 2)) for _ in range(2))
            self.check("vecdot", np.sum(u.conj() * v, -2, dtype), u, v, axis=-2, ulps=0.1)
            self.check("cross", np.cross(u, v, axis=-2), u, v, axis=-2, ulps=0.1)
            self.check("outer", np.outer(u, v), u.ravel(), v.ravel())

    def test_determinants_inverses_and_solutions(self):
        for dtype, batch in itertools.product(INEXACT, [(), (0,), (3,), (2, 1, 3), (900,)]):
            for n in (0, 1, 2, 3, 6):
                # Well conditioned, with the large entries off the diagonal, so that pivots matter.
                shuffle = np.eye(n)[self.random.permutation(n)]
                a = (self.smooth(dtype, (*batch, n, n)) / 4 + 3 * shuffle).astype(dtype)
                b, vector = self.smooth(dtype, (n, 2)), self.smooth(dtype, (n,))
                inverse, close = np.linalg.inv(a), {"ulps": 64, "scale": 1}
                self.check("det", np.asarray(np.linalg.det(a), dtype), a, **close)
                self.check("inv", inverse, a, **close)
                self.check("solve", inverse @ b, a, b, **close)
                self.check("solve", inverse @ vector, a, vector, **close)
        singular = np.array([np.eye(2), [[1, 2], [2, 4]]])
        self.check("det", np.array([1.0, 0.0]), singular)
        with self.assertRaisesRegex(XpError, r"xp::linalg::inv: the matrix\[1\] is singular"):
            self.xp("inv", singular)

    def test_linear(self):
        shapes = [(4, 0, 3), (0, 2, 3), (9, 5, 3), *PRODUCTS[1:5]]
        for (number, activate), (rows, inner, columns) in itertools.product(
            enumerate(ACTIVATIONS.values()), shapes
        ):
            dtype = self.pick(FLOATS)
            x = self.whole(dtype, self.pick([(rows, inner), (2, rows, inner)])) / 8
            weight, bias = self.whole(dtype, (inner, columns)) / 8, self.whole(dtype, (columns,))
            for extra in ([], [bias]):
                expected = activate((x @ weight + sum(extra)).astype("f8")).astype(dtype)
                self.check(
                    "linear", expected, x, weight, *extra, activation=number, ulps=8, scale=1
                )

    def test_softmax_layer_norm_and_gates(self):
        shapes = [self.shape(1, empty=False) for _ in range(20)] + [(700, 100), (2, 5000)]
        for dtype, shape in itertools.product(FLOATS, shapes):
            x, close = self.smooth(dtype, shape) * 3, {"ulps": 32, "scale": 1}
            wide, axis = x.astype("f8"), self.axis(x.ndim)
            powers = np.exp(wide)
            self.check(
                "softmax",
                (powers / powers.sum(axis, keepdims=True)).astype(dtype),
                x,
                axis=axis,
                ulps=64,
            )
            centred = wide - wide.mean(-1, keepdims=True)
            normal = centred / np.sqrt(wide.var(-1, keepdims=True) + 0.25)
            self.check("layer_norm", normal.astype(dtype), x, eps=0.25, **close)
            weight, bias = self.smooth(dtype, (2, shape[-1]))
            expected = (normal * weight + bias).astype(dtype)
            self.check("layer_norm", expected, x, weight=weight, bias=bias, eps=0.25, **close)
            self.check("silu", ACTIVATIONS["silu"](wide).astype(dtype), x, ulps=8)
            self.check("gelu", ACTIVATIONS["gelu"](wide).astype(dtype), x, **close)
            self.check(
                "gelu", ACTIVATIONS["gelu_tanh"](wide).astype(dtype), x, approximate=True, **close
            )
