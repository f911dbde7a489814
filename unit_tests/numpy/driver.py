"""Calls xp through array_api_driver, and makes the cases' arrays."""

import os
import subprocess
import unittest

import numpy as np

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("f4"), np.dtype("f8")]
INEXACT = [*FLOATS, np.dtype("c8"), np.dtype("c16")]
ORDERED = [np.dtype(bool), *INTEGERS, *FLOATS]
NUMERIC = INTEGERS + INEXACT
EVERY = [np.dtype(bool), *NUMERIC]


class XpError(Exception):
    pass


def encode(value):
    if isinstance(value, np.ndarray):
        return f"A:{value.dtype}:{','.join(map(str, value.shape))}:{value.tobytes().hex()}"
    if isinstance(value, slice):
        return f"r:{value.start},{value.stop},{value.step}"
    if isinstance(value, tuple):
        return "l:" + ",".join(map(str, value))
    if isinstance(value, complex):
        return f"c:{value.real},{value.imag}"
    if isinstance(value, bool):
        return f"b:{value:d}"
    if value is None or value is ...:
        return "n:" if value is None else "e:"
    return {int: "i", float: "f"}.get(type(value), "s") + f":{value}"


def decode(text):
    dtype, shape, data = text.split(":")
    extents = [int(extent) for extent in shape.split(",")[:-1]]
    return np.frombuffer(bytes.fromhex(data), dtype).reshape(extents)


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        pipe = subprocess.PIPE
        cls.driver = subprocess.Popen(os.environ["XP_DRIVER"], stdin=pipe, stdout=pipe, text=True)
        cls.on_device = cls.driver.stdout.readline() == "device\n"
        np.seterr(all="ignore")

    @classmethod
    def tearDownClass(cls):
        cls.driver.communicate()
        assert cls.driver.returncode == 0

    def setUp(self):
        self.random = np.random.default_rng(list(self.id().encode()))

    def xp(self, name, *operands, **options):
        given = [*enumerate(operands), *((k, v) for k, v in options.items() if v is not None)]
        words = (f"{key}={encode(value)}" for key, value in given)
        print(name, *words, file=self.driver.stdin, flush=True)
        answer = self.driver.stdout.readline()
        self.assertTrue(answer, f"the driver died in {name}")
        if answer.startswith("error"):
            raise XpError(answer)
        return [decode(text) for text in answer.split()]

    def check(self, name, expected, *operands, ulps=0, scale=0, **options):
        """Exactly, to the sign of a zero, unless `ulps` of the result or of `scale` are allowed."""
        wanted = expected if isinstance(expected, (list, tuple)) else [expected]
        results = self.xp(name, *operands, **options)
        self.assertEqual(len(results), len(wanted), name)
        for found, want in zip(results, map(np.asarray, wanted), strict=True):
            if (found.dtype, found.shape) != (want.dtype, want.shape):
                self.fail(f"{name}{operands} {options} gives {found!r}, not {want!r}")
            same = (found == want) | ((found != found) & (want != want))
            if ulps and want.dtype.kind in "fc":
                info = np.finfo(want.dtype)
                allowed = ulps * info.eps * (np.maximum(np.abs(want), info.tiny) + scale)
                same |= np.isfinite(want) & (np.abs(found - want) <= allowed)
            elif want.dtype.kind == "f":
                same &= (np.signbit(found) == np.signbit(want)) | np.isnan(want)
            if not same.all():
                where = tuple(np.argwhere(~same)[0])
                self.fail(
                    f"{name}{operands} {options}: {where} is {found[where]}, not {want[where]}"
                )

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def between(self, low, high):
        return int(self.random.integers(low, high + 1))

    def shape(self, fewest=0, most=4, empty=True):
        extents = [0] * empty + [1, 1, 2, 2, 3, 3, 4, 5, 7, 9]
        return tuple(self.pick(extents) for _ in range(self.between(fewest, most)))

    def stretchable(self, shape):
        """A shape that broadcasts to `shape`."""
        return tuple(self.pick([n, n, 1]) for n in shape[self.pick([0, 0, 1]) :])

    def axis(self, rank):
        return self.between(-rank, rank - 1)

    def axes(self, rank):
        chosen = self.random.permutation(rank)[: self.between(0, rank)]
        return self.pick([None, tuple(int(axis) - self.pick([0, rank]) for axis in chosen)])

    def whole(self, dtype, shape, limit=4):
        """Small whole numbers, whose sums are exact in any order."""
        low = 0 if dtype.kind in "bu" else -limit
        real, imag = self.random.integers(low, 2 if dtype.kind == "b" else limit + 1, (2, *shape))
        return np.asarray(real + 1j * imag if dtype.kind == "c" else real).astype(dtype)

    def smooth(self, dtype, shape):
        real, imag = self.random.normal(size=(2, *shape))
        return np.asarray(real + 1j * imag if dtype.kind == "c" else real).astype(dtype)

    def wild(self, dtype, shape):
        """With the ends of the dtype's range, and its special values."""
        if dtype.kind in "bc":
            return self.whole(dtype, shape)
        special = self.special(dtype)
        usual = self.whole(dtype, shape, 70)
        if dtype.kind == "f":
            usual = np.where(self.random.random(shape) < 0.5, usual, self.smooth(dtype, shape))
        drawn = special[self.random.integers(len(special), size=shape)]
        return np.where(self.random.random(shape) < 0.2, drawn, usual).astype(dtype)

    @staticmethod
    def special(dtype):
        if dtype.kind == "f":
            info = np.finfo(dtype)
            sizes = [0, 0.5, 1, 1.5, 2, 2.5, 3, info.max, info.tiny, info.tiny / 8, np.inf]
            return np.array([*sizes, *(-np.array(sizes)), np.nan], dtype)
        info = np.iinfo(dtype)
        return np.array([info.min, info.max, 0, 1, 2, max(info.min, -1), info.bits], dtype)
