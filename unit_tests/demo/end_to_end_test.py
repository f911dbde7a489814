"""Runs the demo as a user would. With --reference-data, compares it with LAMMPS instead."""

import argparse
import math
import os
import stat
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77

DIMER = """two atoms, 1.5 apart across the boundary
2 atoms
1 atom types
0 10 xlo xhi
0 10 ylo yhi
0 10 zlo zhi

Atoms

70 1 9 5 5
3 1 0.5 5 5
"""


def parse_forces(lines):
    rows = (line.split() for line in lines)
    return [(int(id_), (float(x), float(y), float(z))) for id_, x, y, z in rows]


def field(output, name):
    (line,) = (line for line in output.splitlines() if line.startswith(name + ": "))
    return line[len(name) + 2 :]


class DemoTest(unittest.TestCase):
    executable = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.out = self.folder / "out"

    def run_demo(self, *arguments, stdout=subprocess.PIPE):
        return subprocess.run(
            [self.executable, *arguments],
            cwd=self.folder,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            timeout=300,
            check=False,
        )

    def succeed(self, *arguments, **options):
        result = self.run_demo(*arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def refuse(self, *arguments):
        result = self.run_demo(*arguments)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertNotIn("energy", result.stdout)
        return result.stderr

    def forces(self):
        return parse_forces(self.out.read_text().splitlines())


class Usage(DemoTest):
    def setUp(self):
        super().setUp()
        (self.folder / "dimer").write_text(DIMER)

    def test_default_lattice(self):
        output = self.succeed()
        self.assertAlmostEqual(float(field(output, "energy")) / 32000, -6.7733681, delta=5e-8)
        self.assertEqual(field(output, "energy per atom"), "-6.7733681")
        self.assertEqual(field(output, "coordination"), "min 54, mean 54, max 54")
        spacing = (4 / 0.8442) ** (1 / 3)
        shells = {spacing * math.sqrt(n / 2): count for n, count in enumerate((12, 6, 24, 12), 1)}
        exact = 32000 * sum(2 * count * (r**-12 - r**-6) for r, count in shells.items())
        self.assertAlmostEqual(float(field(output, "energy")) / exact, 1, delta=1e-12)
        total = sum(count * math.exp(-r) for r, count in shells.items())
        least, most = (math.exp(-r) / total for r in (max(shells), min(shells)))
        self.assertEqual(
            field(output, "neighbour weights"), f"min {least:g}, mean {1 / 54:g}, max {most:g}"
        )
        for call in ("NeighbourGraph", "add_forces", "add_at", "bincount", "sparse_softmax"):
            self.assertRegex(output, rf"xp::{call} .* ms")

    def test_dimer_matches_the_formula(self):
        output = self.succeed("dimer", "--forces", "out")
        self.assertAlmostEqual(float(field(output, "energy")), 4 * (1.5**-12 - 1.5**-6), 14)
        (first, on_first), (second, on_second) = self.forces()
        self.assertEqual((first, second), (3, 70))
        repulsion = 48 * 1.5**-13 - 24 * 1.5**-7
        self.assertLess(math.dist(on_first, (repulsion, 0, 0)), 1e-14)
        self.assertLess(math.dist(on_second, (-repulsion, 0, 0)), 1e-14)
        self.assertEqual(sorted(os.listdir(self.folder)), ["dimer", "out"])

    def test_no_pairs(self):
        output = self.succeed("dimer", "--cutoff", "1", "--forces", "out")
        self.assertEqual(float(field(output, "energy")), 0)
        self.assertEqual(self.forces(), [(3, (0, 0, 0)), (70, (0, 0, 0))])

    def test_help(self):
        self.assertIn("--cutoff", self.succeed("--help"))

    def test_kokkos_flags(self):
        self.assertIn("Kokkos", self.succeed("--kokkos-print-configuration", "dimer"))
        self.assertIn("many", self.refuse("dimer", "--kokkos-num-threads=many"))

    def test_bad_arguments(self):
        self.assertIn("--cutof", self.refuse("--cutof=3"))
        self.assertIn("absent: cannot open", self.refuse("absent"))
        for cutoff in ("0", "-1", "nan", "inf", "wide", "1e6"):
            self.assertIn("cutoff", self.refuse("dimer", f"--cutoff={cutoff}"))

    def test_failed_run_leaves_out_whole(self):
        self.out.write_text("earlier forces\n")
        (self.folder / "bad").write_text(DIMER.replace("0.5", "nan"))
        self.assertRegex(self.refuse("bad", "--forces", "out"), r"(?m)^bad:11: .*'nan'")
        self.assertEqual(self.out.read_text(), "earlier forces\n")
        self.assertEqual(sorted(os.listdir(self.folder)), ["bad", "dimer", "out"])

    def test_unwritable_out_is_reported_before_the_input_is_read(self):
        for out in ("absent/out", ".", "dimer/out"):
            self.assertIn(f"cannot write '{out}'", self.refuse("absent", "--forces", out))

    def test_out_may_not_be_the_input(self):
        self.assertIn("overwrite", self.refuse("dimer", "--forces", "./dimer"))

    def test_out_keeps_its_link_and_permissions(self):
        link = self.folder / "link"
        link.symlink_to("out")
        self.succeed("dimer", "--forces", "link")
        self.out.chmod(0o640)
        self.succeed("dimer", "--forces", "link")
        self.assertTrue(link.is_symlink())
        self.assertEqual(stat.S_IMODE(self.out.stat().st_mode), 0o640)
        self.assertEqual(len(self.forces()), 2)

    def test_out_may_be_a_pipe(self):
        os.mkfifo(self.out)
        with open(os.open(self.out, os.O_RDONLY | os.O_NONBLOCK)) as pipe:
            self.succeed("dimer", "--forces", "out")
            self.assertEqual(len(parse_forces(pipe)), 2)

    def test_out_may_be_redirected_standard_output(self):
        with self.out.open("w") as log:
            self.succeed("dimer", "--forces", "/dev/stdout", stdout=log)
        output = self.out.read_text()
        self.assertEqual(field(output, "atoms"), "2")
        self.assertEqual([id_ for id_, _ in parse_forces(output.splitlines()[-2:])], [3, 70])


class Water(DemoTest):
    data = None

    def test_matches_lammps(self):
        output = self.succeed(self.data / "deepmd/water.lmp", "--cutoff", "6", "--forces", "out")
        self.assertAlmostEqual(float(field(output, "energy")) / 68.6320238996893, 1, delta=1e-10)
        dump = (self.data / "lammps/water-lj.dump").read_text().splitlines()
        expected = sorted(parse_forces(dump[dump.index("ITEM: ATOMS id fx fy fz") + 1 :]))
        actual = self.forces()
        self.assertEqual([id_ for id_, _ in actual], [id_ for id_, _ in expected])
        for (id_, force), (_, reference) in zip(actual, expected, strict=True):
            self.assertLess(math.dist(force, reference), 1e-10 * math.hypot(*reference), id_)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable", type=Path)
    parser.add_argument("--reference-data", type=Path)
    arguments = parser.parse_args()
    DemoTest.executable = arguments.executable.resolve()

    case = Usage
    if arguments.reference_data is not None:
        case = Water
        Water.data = arguments.reference_data.resolve()
        if not (Water.data / "lammps").is_dir():
            print(f"skipped: no reference data in {Water.data}")
            return SKIPPED
    suite = unittest.defaultTestLoader.loadTestsFromTestCase(case)
    return 0 if unittest.TextTestRunner(verbosity=2).run(suite).wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
