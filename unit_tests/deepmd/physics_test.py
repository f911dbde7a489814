"""xp_deepmd's results have the derivatives, symmetries and continuity of a potential."""

import unittest

import numpy as np
from systems import BOX

from program import COORD, MODELS, RESULTS, TYPES, ProgramTest


class Physics(ProgramTest):
    STEP = 1e-5

    def slopes(self, model, frames, boxes):
        """Central differences, from frames that come in pairs of a step up and a step down."""
        energy = self.evaluate(model, self.system(frames, boxes=boxes))["energy"]
        return (energy[::2] - energy[1::2]) / (2 * self.STEP)

    def steps(self, rows):
        units = np.eye(3 * rows).reshape(-1, rows, 3)
        return [sign * self.STEP * unit for unit in units for sign in (1, -1)]

    def test_forces_and_virial_are_derivatives(self):
        for make in MODELS:
            with self.subTest(make.__name__):
                model = self.model(make(by_slot=True))
                moved = [COORD + step for step in self.steps(len(COORD))]
                strains = [np.eye(3) + step.T for step in self.steps(3)]
                expected = {
                    "force": -self.slopes(model, moved, [BOX] * len(moved)),
                    "virial": -self.slopes(model, COORD @ strains, BOX @ strains),
                }
                self.assert_close(self.evaluate(model, self.data), expected, 1e-7)

    def test_invariances(self):
        random = np.random.default_rng(5)
        rotation = np.linalg.qr(random.normal(size=(3, 3)))[0]
        rotation *= np.linalg.det(rotation)
        other_cells = random.integers(-3, 4, COORD.shape) @ BOX
        frames = [COORD, COORD + 17.3, COORD + other_cells, COORD @ rotation]
        order = [3, 7, 1, 0, 6, 2, 5, 4]  # The first atom keeps its type, as DPA-1's padding needs.
        for make in MODELS:
            with self.subTest(make.__name__):
                model = self.model(make())
                found = self.evaluate(
                    model, self.system(frames, boxes=[BOX] * 3 + [BOX @ rotation])
                )
                first, moved, wrapped, turned = (
                    {name: found[name][frame] for name in RESULTS} for frame in range(4)
                )
                self.assert_close(moved, first)
                self.assert_close(wrapped, first)
                expected = {
                    "atom_energy": first["atom_energy"],
                    "force": first["force"].reshape(-1, 3) @ rotation,
                    "atom_virial": rotation.T @ first["atom_virial"].reshape(-1, 3, 3) @ rotation,
                }
                self.assert_close(turned, expected)
                shuffled = self.evaluate(model, self.system([COORD[order]], TYPES[order]))
                self.assert_close(
                    shuffled, {name: first[name].reshape(8, -1)[order] for name in expected}
                )

    def test_no_jump_at_the_cutoff(self):
        # Unless davg is zero, DPA-1 does jump for a neighbour whose type is not its padding's.
        frames = [[[0, 0, 0], [-1, 0.5, 0], [r, 0, 0]] for r in (4 - 1e-7, 4, 4 + 1e-7)]
        for make in MODELS:
            with self.subTest(make.__name__):
                model = self.model(make())
                found = self.evaluate(model, self.system(frames, [0, 1, 0], None))
                self.assertLess(np.ptp(found["energy"]), 1e-10)
                self.assertLess(np.ptp(found["force"], axis=0).max(), 1e-9)


if __name__ == "__main__":
    unittest.main()
