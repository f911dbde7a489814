"""Manipulation and indexing against NumPy."""

import numpy as np
from driver import EVERY, INTEGERS, Case, XpError


class Manipulation(Case):
    def arrays(self, fewest=0, repeats=8, most=4):
        for dtype in EVERY * repeats:
            yield self.whole(dtype, self.shape(fewest, most), 100)

    def test_views(self):
        for x in self.arrays():
            rank = x.ndim
            order = tuple(map(int, self.random.permutation(rank)))
            self.check("permute_dims", x.transpose(order), x, order)
            count = self.between(0, rank)
            source, destination = order[:count], tuple(axis - rank for axis in order[::-1][:count])
            self.check("moveaxis", np.moveaxis(x, source, destination), x, source, destination)
            axes = self.axes(rank)
            self.check("flip", np.flip(x, axes), x, axis=axes)
            added = (self.between(0, rank), -1)
            self.check("expand_dims", np.expand_dims(x, added), x, axis=added)
            self.check("squeeze", x, np.expand_dims(x, added), axis=added)
            small = self.whole(x.dtype, self.stretchable(x.shape))
            self.check("broadcast_to", np.broadcast_to(small, x.shape), small, x.shape)
            self.check("broadcast_arrays", np.broadcast_arrays(small, x), small, x)
            if rank:
                axis = self.axis(rank)
                self.check("unstack", list(np.moveaxis(x, axis, 0)), x, axis=axis)

    def test_reshape(self):
        for x in self.arrays(repeats=30):
            factors = [f for n in x.shape for f in {4: (2, 2), 9: (3, 3)}.get(n, (n,))]
            shape = [1]
            for factor in self.pick([factors, factors, factors[::-1]]):
                shape = self.pick([[*shape, factor], [*shape[:-1], shape[-1] * factor]])
            shape = shape[1:] if len(shape) > 8 else shape
            if x.size and self.pick([True, False]):
                shape[self.axis(len(shape))] = -1
            self.check("reshape", x.reshape(shape), x, tuple(shape))

    def test_joining(self):
        for x in self.arrays(1):
            axis = self.axis(x.ndim)
            shape = list(x.shape)
            shape[axis] = self.between(0, 3)
            other = self.whole(self.pick(EVERY), shape)
            self.check("concat", np.concatenate([x, other, x], axis), x, other, x, axis=axis)
            self.check("concat", np.concatenate([x, other], None), x, other)
            axis = self.axis(x.ndim + 1)
            self.check("stack", np.stack([x, np.flip(x)], axis), x, np.flip(x), axis=axis)

    def test_large_copies(self):
        for dtype in EVERY * 2:
            x, column = self.whole(dtype, (150, 70), 100), self.whole(self.pick(EVERY), (150, 1))
            self.check("concat", np.concatenate([x, column], 1), x, column, axis=1)
            self.check("reshape", x.T.reshape(-1), x.T, (-1,))

    def test_repeating(self):
        for x in self.arrays(1, most=3):
            axis = self.pick([None, self.axis(x.ndim)])
            length = x.size if axis is None else x.shape[axis]
            counts = abs(self.whole(self.pick(INTEGERS), (self.pick([length, length, 1]),)))
            self.check("repeat", np.repeat(x, counts.astype(int), axis), x, counts, axis=axis)
            times = self.between(0, 3)
            self.check("repeat", np.repeat(x, times, axis), x, times, axis=axis)
            tiles = tuple(self.between(0, 3) for _ in range(self.between(0, 4)))
            self.check("tile", np.tile(x, tiles), x, tiles)
            axes = self.axes(x.ndim) or None
            shift = self.pick(
                [self.between(-9, 9), tuple(self.between(-9, 9) for _ in axes or "1")]
            )
            self.check("roll", np.roll(x, shift, axes) if x.size else x, x, shift, axis=axes)

    def test_matrices_and_grids(self):
        for x in self.arrays(2, repeats=4):
            k = self.between(-6, 6)
            self.check("tril", np.tril(x, k), x, k=k)
            self.check("triu", np.triu(x, k), x, k=k)
            self.check("matrix_transpose", x.swapaxes(-1, -2), x)
            self.check("diagonal", x.diagonal(k, -2, -1), x, offset=k)
            self.check("trace", x.trace(k, -2, -1), x, offset=k, ulps=0.1)
            lines = [self.whole(x.dtype, (n,)) for n in x.shape[1:]]
            indexing = self.pick(["xy", "ij"])
            self.check(
                "meshgrid", np.meshgrid(*lines, indexing=indexing), *lines, indexing=indexing
            )

    def subscripts(self, shape):
        key, axis, common = [], 0, self.shape(most=2)
        while axis < len(shape) and self.between(0, 6):
            n, kind = shape[axis], self.pick("iisssnAAMe")
            if kind == "i":
                key.append(self.between(-n - (self.between(0, 20) == 0), max(n - 1, 0)))
            elif kind == "s":
                ends = (self.pick([None, self.between(-n - 2, n + 2)]) for _ in range(2))
                key.append(slice(*ends, self.pick([None, 1, 2, -1, -3])))
            elif kind == "A":
                size = self.stretchable(common) or (2,)
                key.append(
                    self.random.integers(-n, max(n, 1), size).astype(self.pick(INTEGERS[:4]))
                )
            elif kind == "M":
                key.append(
                    np.asarray(self.random.random(shape[axis : axis + self.between(0, 2)]) < 0.6)
                )
                axis += key[-1].ndim - 1
            else:
                key.append(None if kind == "n" else ...)
                axis += -1 if kind == "n" else self.between(-1, 1)
            axis += 1
        return tuple(key)

    def test_subscripts_read_and_write(self):
        refused = 0
        for x in self.arrays(repeats=120):
            key = self.subscripts(x.shape)
            try:
                picked = np.asarray(x[key])
            except IndexError:
                refused += 1
                with self.assertRaisesRegex(XpError, r"xp::Array::operator\(\)"):
                    self.xp("getitem", x, *key)
                continue
            # NumPy lets an index be out of range, and a mask be of any shape, if nothing is picked.
            if picked.ndim > 8 or (picked.size == 0 and self.refuses("getitem", x, *key)):
                continue
            self.check("getitem", picked, x, *key)
            values = self.pick([True, self.whole(x.dtype, self.stretchable(picked.shape))])
            written = x.copy()
            written[key] = np.broadcast_to(values, picked.shape).copy()
            self.check("after_setting", written, x, *key, values=values)
        self.assertGreater(refused, 20)

    def refuses(self, *call):
        try:
            self.xp(*call)
        except XpError as error:
            return "out of range" in str(error) or "mask of shape" in str(error)
        return False

    def test_large_selections(self):
        x = self.whole(np.dtype("f4"), (300, 200))
        rows, columns = self.random.integers(0, 200, (2, 40000))
        for key in ((x > 0,), (rows, columns), (slice(None, None, -1), columns[:150])):
            self.check("getitem", x[key], x, *key)
            values, written = self.smooth(x.dtype, x[key].shape), x.copy()
            written[key] = values
            self.check("after_setting", written, x, *key, values=values)
