"""Has xp load, print and save files that NumPy wrote, and compares both results with NumPy's."""

import argparse
import itertools
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16"]
INEXACT = ["f4", "f8", "c8", "c16"]
VERSIONS = [(1, 0), (2, 0), (3, 0)]
SPECIALS = [0.0, -0.0, np.inf, -np.inf, np.nan]
OLD_NUMPY = np.lib.NumpyVersion(np.__version__) < "2.3.0"


def comparable(reals):
    """Drops the float32 values that NumPy prints differently before 2.3; xp follows 2.3."""
    if OLD_NUMPY and reals.dtype == np.float32:
        size = np.abs(reals)
        reals[((size >= 1e6) & (size <= 1e17)) | (size == np.float32(1e-4))] = 1
    return reals


def from_reals(reals, dtype):
    """Complex numbers take two of the reals each."""
    return comparable(np.array(reals, np.finfo(dtype).dtype)).view(dtype)


def random_reals(rng, count, dtype):
    widest = np.finfo(dtype).maxexp // 4
    kind = rng.integers(4)
    if kind == 0:
        reals = rng.uniform(-100, 100, count).round(rng.integers(5))
    elif kind == 1:
        reals = rng.uniform(1, 10, count) * 10.0 ** rng.integers(-6, 18)
    elif kind == 2:
        reals = rng.integers(-99, 100, count) * 10.0 ** rng.integers(-widest, widest, count)
    else:
        reals = rng.standard_normal(count)
    if rng.integers(3) == 0:
        reals = np.where(rng.random(count) < 0.2, rng.choice(SPECIALS, count), reals)
    return reals


def random_array(rng, dtype, shape):
    dtype = np.dtype(dtype)
    count = int(np.prod(shape))
    if dtype.kind == "b":
        flat = rng.random(count) < 0.5
    elif dtype.kind in "iu":
        limits = np.iinfo(dtype)
        shift = int(rng.integers(limits.bits))
        flat = rng.integers(limits.min >> shift, limits.max >> shift, count, dtype, endpoint=True)
    else:
        flat = from_reals(random_reals(rng, count * (2 if dtype.kind == "c" else 1), dtype), dtype)
    return flat.reshape(shape)


def random_shape(rng):
    rank = int(rng.integers(9))
    longest = [0, 1500, 60, 16, 9, 4, 3, 3, 2][rank]
    least = 0 if rng.integers(10) == 0 else 1
    return tuple(int(rng.integers(least, longest + 1)) for _ in range(rank))


def stored(array, order, byte_order):
    return array.astype(array.dtype.newbyteorder(byte_order), order=order)


class ExchangeTest(unittest.TestCase):
    executable = None
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_xp(self, *paths):
        return subprocess.run(
            [self.executable, *paths], capture_output=True, text=True, timeout=300, check=False
        )

    def check(self, cases):
        """Each case is an array and a format version. One process takes them all."""
        pairs = [(self.folder / f"{n}.npy", self.folder / f"{n}.xp") for n in range(len(cases))]
        for n, (array, version) in enumerate(cases):
            with pairs[n][0].open("wb") as file:
                np.lib.format.write_array(file, array, version)
        result = self.run_xp(*itertools.chain(*pairs))
        self.assertEqual(result.returncode, 0, result.stderr)
        texts = result.stdout.split("\f")[:-1]
        self.assertEqual(len(texts), len(cases))

        for n, (array, version) in enumerate(cases):
            with self.subTest(case=n, dtype=array.dtype.str, shape=array.shape, version=version):
                native = stored(array, "K", "=")
                saved = np.load(pairs[n][1])
                self.assertEqual(saved.dtype, native.dtype)
                self.assertEqual(saved.shape, native.shape)
                self.assertEqual(np.isfortran(saved), np.isfortran(native))
                self.assertEqual(saved.tobytes(), native.tobytes())
                self.assertEqual((pairs[n][1].stat().st_size - saved.nbytes) % 64, 0)
                self.assertEqual(texts[n], str(native))

    def test_every_dtype_version_order_and_byte_order(self):
        rng = np.random.default_rng(1)
        forms = itertools.product(DTYPES, VERSIONS, "CF", "<>")
        self.check(
            [
                (stored(random_array(rng, dtype, (2, 3, 4)), order, byte_order), version)
                for dtype, version, order, byte_order in forms
            ]
        )

    def test_random_shapes_and_values(self):
        rng = np.random.default_rng(2)
        cases = []
        for n in range(300):
            array = random_array(rng, rng.choice(DTYPES + INEXACT), random_shape(rng))
            cases.append((stored(array, rng.choice(["C", "F"]), "<>"[n % 2]), VERSIONS[n % 3]))
        self.check(cases)

    def test_values_where_the_notation_changes(self):
        cases = []
        for dtype in INEXACT:
            limits = np.finfo(dtype)
            edges = [1e-4, 9.9e-5, 999999, 1e6, 99999999, 1e8, 9.9e15, 1e16, 0.999999999, 0.1]
            for edge in [*edges, limits.max, limits.tiny, limits.smallest_subnormal, *SPECIALS]:
                pair = from_reals([edge, -edge, 1.5, edge], dtype)
                cases += [(pair, None), (pair[:1], None), (pair[:1].reshape(()), None)]
        self.check(cases)

    def test_object_and_record_arrays_are_refused_by_name(self):
        many_fields = [(f"field{n}", "u1") for n in range(4000)]
        for dtype, version, words in [
            (object, (1, 0), "object"),
            ([("x", "f8"), ("n", "i4")], (1, 0), "record"),
            (many_fields, (2, 0), "record"),
            ([("\N{GREEK SMALL LETTER LAMDA}", "f8")], (3, 0), "record"),
        ]:
            with self.subTest(version=version, words=words):
                source, target = self.folder / "in.npy", self.folder / "out.npy"
                with source.open("wb") as file:
                    np.lib.format.write_array(file, np.zeros(2, dtype), version)
                result = self.run_xp(source, target)
                self.assertEqual(result.returncode, 1)
                self.assertIn(words, result.stderr)
                self.assertFalse(target.exists())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable", help="the xp_npy_copy program")
    arguments, rest = parser.parse_known_args()
    ExchangeTest.executable = arguments.executable
    unittest.main(argv=[sys.argv[0], *rest])
