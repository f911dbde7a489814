"""Runs xp_deepmd as a user would.

XP_DEEPMD is the program. XP_REFERENCE_DATA is the folder of DeePMD-kit's test case, if any.
"""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import model_file
import numpy as np
import numpy_reference
from random_models import dpa1, se_e2_a
from systems import BOX, scattered, write_data_file, write_system

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/deepmd"
RESULTS = ("energy", "atom_energy", "force", "virial", "atom_virial")
MODELS = (se_e2_a, dpa1)
COORD = scattered()
TYPES = np.array([0, 1, 1, 0, 1, 0, 1, 1])


def sel_warnings(errors):
    return [line for line in errors.splitlines() if "warning" in line and "sel" in line]


class ProgramTest(unittest.TestCase):
    variable = "XP_DEEPMD"

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.data = write_data_file(self.folder / "atoms.data", COORD, TYPES, BOX)

    def model(self, document):
        path = self.folder / "potential.yaml"
        path.write_text(document if isinstance(document, str) else model_file.dumps(document))
        return path

    def system(self, frames=(COORD,), types=TYPES, boxes=(BOX,), **options):
        shutil.rmtree(self.folder / "system", ignore_errors=True)
        return write_system(self.folder / "system", frames, types, boxes, **options)

    def run_program(self, *arguments):
        quiet = {"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "false", "OMP_WAIT_POLICY": "passive"}
        done = subprocess.run(
            [os.path.abspath(os.environ[self.variable]), *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | quiet,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=int(os.environ.get("XP_TEST_TIMEOUT", "600")) / 2,
            check=False,
        )
        # A sanitizer also ends with status 1, and must not pass for a refusal.
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error:")
        # So that a name which a message must hold cannot come from the temporary folder's.
        done.stderr = done.stderr.replace(str(self.folder), "")
        return done

    def evaluate(self, model, source, *options, warnings=0):
        output = self.folder / "output"
        shutil.rmtree(output, ignore_errors=True)
        done = self.run_program(model, source, "--output", output, *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(len(sel_warnings(done.stderr)), warnings, done.stderr)
        found = {name: np.load(output / f"{name}.npy") for name in RESULTS}
        frames, atoms = found["atom_energy"].shape
        shapes = [(frames,), *((frames, n) for n in (atoms, 3 * atoms, 9, 9 * atoms))]
        self.assertEqual([array.shape for array in found.values()], shapes)
        self.assertEqual({array.dtype.name for array in found.values()}, {"float64"})
        printed = re.findall(r"(?m)^frame \d+ energy (\S+)$", done.stdout)
        self.assertEqual(list(map(float, printed)), list(found["energy"]))
        return found

    def refuse(self, cause, *arguments):
        done = self.run_program(*arguments)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertRegex(done.stderr, cause)
        self.assertNotRegex(done.stdout, r"frame \d+ energy")

    def assert_close(self, found, expected, tolerance=1e-10):
        for name, values in expected.items():
            np.testing.assert_allclose(
                np.ravel(found[name]), np.ravel(values), 0, tolerance, False, err_msg=name
            )

    def assert_as_reference(self, document, coord=COORD, types=TYPES, box=BOX, warnings=0):
        system = self.system([coord], types, None if box is None else [box])
        found = self.evaluate(self.model(document), system, warnings=warnings)
        tolerance = 1e-10 if document["model"]["descriptor"]["precision"] == "float64" else 1e-4
        self.assert_close(found, numpy_reference.evaluate(document, coord, types, box), tolerance)
