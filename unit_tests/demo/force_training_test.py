"""Usage: force_training_test.py XP_TUTORIALS [WATER_FOLDER]

Tutorial 6 on made-up DeePMD folders or, if one is given, on DFT water.
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

PROGRAM, *WATER = sys.argv[1:]


def run(*arguments):
    return subprocess.run([PROGRAM, "6", *map(str, arguments)], capture_output=True, text=True)


def force_errors(*arguments):
    done = run(*arguments)
    assert done.returncode == 0, done.stderr
    return [float(word) for word in re.findall(r"RMSE (\S+) eV/A", done.stdout)]


class MadeUp(unittest.TestCase):
    def setUp(self):
        """Molecules of five atoms and three types, in which every pair has a Morse energy."""
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.set = self.folder / "set.000"
        self.set.mkdir()
        corners = [[0, 0, 0], [1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]
        x = 0.8 * np.array(corners) + np.random.default_rng(1).normal(0, 0.06, (40, 5, 3))
        apart = x[:, :, None] - x[:, None]
        r = np.linalg.norm(apart, axis=-1) + 100 * np.eye(5)
        decay = np.exp(1.4 - r)
        slopes = 2 * decay * (1 - decay) / r
        np.savetxt(self.folder / "type.raw", [7, 0, 0, 3, 3], "%d")
        (self.folder / "nopbc").touch()
        self.save("coord", x.reshape(40, 15))
        self.save("energy", 0.5 * (decay**2 - 2 * decay).sum((1, 2)) - 1e6)
        self.save("force", -(slopes[..., None] * apart).sum(2).reshape(40, 15))

    def save(self, name, values):
        np.save(self.set / f"{name}.npy", values)

    def load(self, name):
        return np.load(self.set / f"{name}.npy")

    def assert_refused(self, words, *arguments):
        done = run(self.folder, *arguments)
        self.assertEqual(done.returncode, 1)
        self.assertIn(words, done.stderr)

    def test_the_error_falls(self):
        before, after = force_errors(self.folder, 300)
        self.assertLess(after, before / 3)

    def test_a_roomy_skewed_box_and_other_shapes_of_file_change_nothing(self):
        expected = force_errors(self.folder, 3)
        (self.folder / "nopbc").unlink()
        self.save("box", np.tile([20.0, 0, 0, 5, 20, 0, -4, 3, 20], (40, 1)))
        self.save("energy", self.load("energy")[:, None])
        self.save("force", np.asfortranarray(self.load("force").reshape(40, 5, 3)).astype(">f8"))
        np.testing.assert_allclose(force_errors(self.folder, 3), expected, rtol=1e-2)

    def test_bad_labels_are_named(self):
        energies = self.load("energy")
        self.save("energy", energies[1:])
        self.assert_refused("energy.npy: has 39 frames, but coord.npy has 40")
        self.save("energy", energies.reshape(8, 5))
        self.assert_refused("but must have one number for each frame")
        self.save("energy", np.where(np.arange(40) == 7, np.nan, energies))
        self.assert_refused("energy.npy: frame 7: is not finite")
        self.save("energy", energies)
        self.save("force", self.load("force")[:, :12])
        self.assert_refused("force.npy: has shape (40, 12)")
        (self.set / "force.npy").unlink()
        self.assert_refused("force.npy: is missing")

    def test_other_refusals(self):
        self.assert_refused("STEPS is '-1'", -1)
        for name in ("coord", "energy", "force"):
            self.save(name, self.load(name)[:1])
        self.assert_refused("has one frame")


class Water(unittest.TestCase):
    def test_held_out_forces(self):
        self.assertLess(force_errors(*WATER)[-1], 0.10)


if __name__ == "__main__":
    if WATER and not Path(*WATER).exists():
        sys.exit(77)
    unittest.main(argv=[sys.argv[0], "Water" if WATER else "MadeUp"])
