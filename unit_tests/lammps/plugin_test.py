"""lj/xp and lj/xp/kk against lj/cut of the same LAMMPS."""

import os
import re
import unittest
from pathlib import Path
from unittest import mock

import lammps_run
import numpy as np

MELT = (Path(__file__).parents[2] / "examples/lammps/in.melt").read_text()

# Three types, with mixing, a cutoff of their own for one pair, a shift and a tilted box.
MIXTURE = """
units lj
atom_modify map yes
{before_box}
lattice fcc 0.8
region cell prism 0 {length} 0 5 0 5 0.6 0.3 -0.5
create_box 3 cell
region filled block 0 5 INF INF INF INF
create_atoms 1 region filled
variable kind atom id%3+1
set group all type v_kind
variable nudge atom 0.1*sin(x*y+z)
displace_atoms all move v_nudge v_nudge 0 units box
mass * 1
velocity all create 0.8 5 loop geom
{pair}
compute energy all pe/atom
compute stress all stress/atom NULL pair
dump all all custom 10 atoms.dump id fx fy fz c_energy c_stress[*]
dump_modify all sort id format float %.15g
fix integrate all nve
thermo_style custom step pe pxx pyy pzz pxy pxz pyz
thermo_modify format float %.15g
thermo 10
{run}
"""
PAIR = """
pair_style ${style} 2.2
pair_coeff 1 1 1.0 1.0
pair_coeff 2 2 0.5 0.9 2.0
pair_coeff 3 3 1.5 1.05
pair_coeff 1 3 0.8 0.95 1.6
pair_modify mix arithmetic shift yes
"""
CHAIN = """
units lj
atom_style bond
region cube block -5 5 -5 5 -5 5
create_box 1 cube bond/types 1 extra/bond/per/atom 2 extra/special/per/atom 4
create_atoms 1 single 0 0 0
create_atoms 1 single 1 0 0
create_atoms 1 single 1 1.2 0
mass * 1
pair_style ${style} 2.5
pair_coeff * * 1 1
"""


def mixture(pair=PAIR, run="run 20", length=5, before_box=""):
    return MIXTURE.format(pair=pair, run=run, length=length, before_box=before_box)


class Run(lammps_run.Run):
    def __init__(self, script, style="lj/xp", **how):
        super().__init__(script, style, **how)


class Benchmark(unittest.TestCase):
    def test_energy_and_pressure_over_100_steps(self):
        expected = Run(MELT, "lj/cut").thermo()
        self.assertEqual(list(expected[:, 0]), [0, 50, 100])
        self.assertAlmostEqual(expected[0, 1], -6.7733681, places=7)
        for kokkos in (False, True):
            for ranks in (1, 2):
                for threads in (1, 2):
                    with self.subTest(kokkos=kokkos, ranks=ranks, threads=threads):
                        found = Run(MELT, kokkos=kokkos, ranks=ranks, threads=threads).thermo()
                        print(f"largest difference: {np.abs(found - expected).max():.1e}")
                        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-8)

    def test_memory_stays_flat_over_2000_steps(self):
        script = MELT + "info memory\nrun 2000\ninfo memory\n"
        for kokkos in (False, True):
            with self.subTest(kokkos=kokkos):
                run = Run(script, kokkos=kokkos, threads=2, cells=8, steps=400)
                found = re.findall(r"Maximum resident set size: ([\d.]+) Mbyte", run.output)
                self.assertEqual(len(found), 2, run.output)
                print(f"peak resident memory: {found[0]} MB, then {found[1]} MB")
                self.assertLess(float(found[1]) - float(found[0]), 1)


class Features(unittest.TestCase):
    def assert_as_lj_cut(self, script, ranks=(1, 2)):
        for count in ranks:
            expected = Run(script, "lj/cut", ranks=count)
            self.assertNotEqual(expected.thermo()[0, 1], 0)
            for kokkos in (False, True):
                with self.subTest(kokkos=kokkos, ranks=count):
                    found = Run(script, kokkos=kokkos, ranks=count, threads=3 - count)
                    np.testing.assert_allclose(found.thermo(), expected.thermo(), 1e-9, 1e-9)
                    if expected.dump:
                        frames = found.last_frame(), expected.last_frame()
                        np.testing.assert_allclose(*frames, 1e-9, 1e-9)

    def test_types_with_per_atom_energy_and_virial(self):
        self.assert_as_lj_cut(mixture())

    def test_a_rank_that_owns_no_atoms(self):
        script = mixture(length=30, before_box="processors 2 1 1\nboundary m p p")
        self.assertRegex(Run(script, ranks=2).output, r"Nlocal:.* 0 min")
        self.assert_as_lj_cut(script, ranks=[2])

    def test_coefficients_that_change_between_runs(self):
        again = "run 10\npair_coeff 1 * 0.3 1.0\nrun 10\npair_style ${style} 1.8\nrun 10"
        self.assert_as_lj_cut(mixture(run=again), ranks=[1])

    def test_minimisation(self):
        self.assert_as_lj_cut(mixture(run="unfix integrate\nminimize 0 0 10 100"), ranks=[1])

    def test_under_pair_style_hybrid(self):
        hybrid = """
            pair_style hybrid ${style} 2.5 yukawa 1.0 2.0
            pair_coeff * * ${style} 1 1
            pair_coeff 3 3 yukawa 2.0
        """
        self.assert_as_lj_cut(mixture(pair=hybrid), ranks=[1])

    def test_bonded_pairs(self):
        bonded = "bond_style zero\nbond_coeff *\ncreate_bonds single/bond 1 1 2\nrun 0"
        script = CHAIN + "thermo_style custom step pe\nthermo_modify format float %.15g\n" + bonded
        self.assert_as_lj_cut(script, ranks=[1])
        # These stay in the list, with flag bits.
        self.assert_as_lj_cut(script + "\nspecial_bonds lj 1 1 1 coul 0 0 0\nrun 0", ranks=[1])

    def test_clear_and_start_again(self):
        self.assert_as_lj_cut(mixture() + "clear\n" + mixture(), ranks=[1])


class Refusals(unittest.TestCase):
    def assert_refused(self, script, message, **how):
        run = Run(script, **how)
        self.assertEqual(run.status, 1, run.output)
        self.assertRegex(run.output, f"ERROR.*{message}")

    def test_what_is_not_supported(self):
        cases = {
            "needs 'newton on'": mixture(before_box="newton off"),
            "tail corrections": mixture(pair=PAIR + "pair_modify shift no tail yes"),
            "does not support pair_write": mixture(run="pair_write 1 1 9 r 1 2 table T"),
            "special_bonds": CHAIN + "special_bonds lj 0 0 0.5\nrun 0",
        }
        for message, script in cases.items():
            for kokkos in (False, True):
                with self.subTest(message, kokkos=kokkos):
                    self.assert_refused(script, message, kokkos=kokkos)

    def test_bad_commands(self):
        cases = {
            "pair_style lj/xp CUTOFF": "pair_style lj/xp",
            "the cutoff -1 is negative": "pair_style lj/xp -1",
            "EPSILON SIGMA": "pair_style lj/xp 2\npair_coeff * * 1",
            "coeffs are not set": "pair_style lj/xp 2\npair_coeff 1 1 1 1",
            "-k on": "pair_style lj/xp/kk 2",
        }
        for message, pair in cases.items():
            with self.subTest(message):
                self.assert_refused(mixture(pair=pair), message)

    def test_another_lammps_than_the_plugin_was_built_for(self):
        cases = {
            "version": r"the version \d+ \w+ \d{4}, but this one has 1 Jan 2020",
            "sizes": "the integer sizes smallbig, but this one has bigbig",
            "mpi": "the MPI .* kind, but this one has none",
        }
        for other, message in cases.items():
            disguise = {"LD_PRELOAD": os.environ["XP_OTHER_LAMMPS"], "XP_OTHER": other}
            with self.subTest(other), mock.patch.dict(os.environ, disguise):
                self.assert_refused(mixture(), message)

    def test_an_xp_exception_becomes_a_lammps_error(self):
        pair = f'plugin load "{os.environ["XP_FAULTY_PLUGIN"]}"\npair_style faulty\npair_coeff * *'
        self.assert_refused(mixture(pair=pair), r"faulty: xp::add_forces: gradients has shape")


if __name__ == "__main__":
    unittest.main()
