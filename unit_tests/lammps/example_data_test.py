"""The data files of LAMMPS's own examples, read by xp_lj_demo and by LAMMPS.

XP_LJ_DEMO is the program, and XP_LAMMPS_EXAMPLES the folder.
"""

import os
import re
import subprocess
import unittest
from pathlib import Path

import numpy as np
from lammps_run import Run

CUTOFF = 2.9
SINGLE_POINT = f"""
read_data "{{path}}" nocoeff
mass * 1
pair_style lj/cut {CUTOFF}
pair_coeff * * 1 1
neigh_modify one 20000 page 200000
thermo_style custom step pe
thermo_modify norm no format float %.15g
run 0
"""


def small_examples():
    folder = Path(os.environ["XP_LAMMPS_EXAMPLES"])
    paths = sorted({*folder.rglob("data.*"), *folder.rglob("*.data")})
    return [path for path in paths if path.is_file() and path.stat().st_size < 100_000]


def is_thin(text):
    """A box of two or one dimensions has too many periodic images."""
    bounds = re.findall(r"(?m)^\s*(\S+)\s+(\S+)\s+[xyz]lo\s", text)
    return any(float(high) - float(low) < 1 for low, high in bounds)


def is_atomic(text):
    first_atom = re.search(r"(?m)^\s*Atoms.*\n\s*([^#\n]*)", text)
    return first_atom is not None and len(first_atom[1].split()) in (5, 8)


class Examples(unittest.TestCase):
    def test_each_is_read_as_lammps_reads_it_or_refused_with_its_cause(self):
        paths = small_examples()
        if not paths:
            self.skipTest("this LAMMPS has no examples")
        compared = 0
        for path in paths:
            text = path.read_text(errors="replace")
            if is_thin(text):
                continue
            with self.subTest(str(path)):
                command = [os.environ["XP_LJ_DEMO"], path, "--cutoff", str(CUTOFF)]
                command.append("--kokkos-num-threads=1")
                done = subprocess.run(command, capture_output=True, text=True, check=False)
                if done.returncode != 0:
                    self.assertEqual(done.returncode, 1)
                    self.assertRegex(done.stderr, rf"{re.escape(path.name)}:\d+: |coincide")
                lammps = Run(SINGLE_POINT.format(path=path), "lj/cut") if is_atomic(text) else None
                is_refused_rightly = re.search("coincide|style .* is not supported", done.stderr)
                if lammps is None or lammps.status != 0 or is_refused_rightly:
                    continue
                self.assertEqual(done.returncode, 0, done.stderr)
                energy = float(re.search(r"(?m)^energy:? +(\S+)$", done.stdout)[1])
                np.testing.assert_allclose(energy, lammps.thermo()[0, 1], 1e-9, 1e-9)
                compared += 1
        print(f"{len(paths)} files, of which {compared} were compared with LAMMPS")
        self.assertGreater(compared, 10)


if __name__ == "__main__":
    unittest.main()
