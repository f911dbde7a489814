"""deeppot/xp and deeppot/xp/kk against xp_deepmd, which XP_DEEPMD names."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from itertools import product
from pathlib import Path

import numpy as np
from lammps_run import Run

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "unit_tests/deepmd"))

import model_file  # noqa: E402
from random_models import dpa1, se_e2_a  # noqa: E402
from systems import scattered, write_data_file  # noqa: E402

STYLE = "deeppot/xp"
WATER = (ROOT / "examples/lammps/in.water").read_text()
SHIPPED = {
    "model": ROOT / "examples/deepmd/water.yaml",
    "data": ROOT / "examples/deepmd/water.data",
}
BARS_PER_ENERGY_DENSITY = 1.6021765e6  # LAMMPS's own value, for metal units.

BOX = np.array([[12.0, 0, 0], [1, 9, 0], [-0.5, 0.8, 8]])
COORD = scattered(BOX, (4, 3, 3))
TYPES = np.array([0, 1, 1] * 12)

SINGLE_POINT = """
units metal
{before_box}
read_data ${{data}}
mass * 1
{pair}
compute energy all pe/atom
compute stress all stress/atom NULL pair
dump all all custom 10 atoms.dump id fx fy fz c_energy c_stress[*]
dump_modify all sort id format float %.15g
thermo_style custom step pe pxx pyy pzz pxy pxz pyz
thermo_modify format float %.15g
run {steps}
"""
PAIR = "pair_style ${style} ${model}\npair_coeff * * O H"


def script(pair=PAIR, before_box="", steps=0):
    return SINGLE_POINT.format(pair=pair, before_box=before_box, steps=steps)


def six_components(virials):
    """The symmetric part, in LAMMPS's order."""
    tensors = virials.reshape(-1, 3, 3)
    first, second = [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]
    return (tensors[:, first, second] + tensors[:, second, first]) / 2


class DeepPotTest(unittest.TestCase):
    style = STYLE

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.model = self.folder / "potential.yaml"
        self.data = write_data_file(self.folder / "atoms.data", COORD, TYPES, BOX)
        self.use(se_e2_a())

    def use(self, document):
        self.model.write_text(model_file.dumps(document))

    def run_lammps(self, text, **how):
        return Run(text, self.style, model=self.model, data=self.data, **how)

    def program_results(self, *options):
        output = self.folder / "output"
        command = [os.environ["XP_DEEPMD"], self.model, self.data, "--output", output, *options]
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OMP_PROC_BIND": "false"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return {path.stem: np.load(path)[0] for path in output.glob("*.npy")}

    def assert_as_program(self, text, *options, ranks=(1, 2), box=BOX, tolerance=1e-9):
        expected = self.program_results(*options)
        for kokkos, count in product((False, True), ranks):
            with self.subTest(kokkos=kokkos, ranks=count):
                run = self.run_lammps(text, kokkos=kokkos, ranks=count, threads=max(3 - count, 1))
                thermo, atoms = run.thermo()[0], run.last_frame()
                virial = thermo[2:] * np.linalg.det(box) / BARS_PER_ENERGY_DENSITY
                pairs = {
                    "energy": (thermo[1], expected["energy"]),
                    "virial": (virial, six_components(expected["virial"])[0]),
                    "force": (atoms[:, 1:4].ravel(), expected["force"]),
                    "atom_energy": (atoms[:, 4], expected["atom_energy"]),
                    "atom_virial": (
                        -atoms[:, 5:] / BARS_PER_ENERGY_DENSITY,
                        six_components(expected["atom_virial"]),
                    ),
                }
                for name, pair in pairs.items():
                    np.testing.assert_allclose(*pair, 0, tolerance, False, err_msg=name)


class Features(DeepPotTest):
    def test_the_shipped_model(self):
        self.model, self.data = SHIPPED["model"], SHIPPED["data"]
        self.assert_as_program(script(), box=12.416 * np.eye(3))

    def test_se_e2_a(self):
        self.use(se_e2_a(type_one_side=False, by_slot=True))
        self.assert_as_program(script())

    def test_dpa1(self):
        self.use(dpa1(set_davg_zero=True))
        self.assert_as_program(script())

    def test_dpa1_with_padding_that_contributes(self):
        # DeePMD-kit gives padding the type of the first atom, which must not mean each rank's own.
        self.use(dpa1())
        write_data_file(self.data, COORD, np.array([0] + [1] * 35), BOX)
        self.assert_as_program(script())

    def test_the_forms_of_other_back_ends(self):
        self.use(dpa1(sel=[12], smooth_type_embedding=False))
        for backend in ("pt_expt", "tf"):
            pair = PAIR.replace("${model}", "${model} backend " + backend)
            self.assert_as_program(script(pair), "--backend", backend, ranks=[2])

    def test_masses_that_belie_pair_coeff(self):
        for masses, warnings in (("mass 1 1.008\nmass 2 16", 2), ("mass 1 16\nmass 2 2", 0)):
            output = self.run_lammps(script(f"{masses}\n{PAIR}")).output
            found = re.findall(r"WARNING.*calls atom type \d \w, but it has the mass of", output)
            self.assertEqual(len(found), warnings, output)

    def test_float32(self):
        pair = PAIR.replace("${model}", "${model} float32")
        self.assert_as_program(script(pair), ranks=[1], tolerance=1e-4)
        single, double = (self.run_lammps(text).last_frame() for text in (script(pair), script()))
        self.assertGreater(np.abs(single - double)[:, 1:4].max(), 1e-10)

    def test_elements_in_another_order(self):
        self.assert_as_program(script(PAIR.replace("O H", "H O")), "--types", "H,O", ranks=[1])

    def test_two_types_of_one_element(self):
        write_data_file(self.data, COORD, np.arange(36) % 3, BOX)
        self.assert_as_program(script(PAIR + " H"), "--types", "O,H,H", ranks=[1])

    def test_a_rank_that_owns_no_atoms(self):
        long_box = BOX + np.diag([30, 0, 0])
        write_data_file(self.data, COORD, TYPES, long_box)
        text = script(before_box="processors 2 1 1")
        self.assertRegex(self.run_lammps(text, ranks=2).output, r"Nlocal:.* 0 min")
        self.assert_as_program(text, ranks=[2], box=long_box)

    def test_more_neighbours_than_sel(self):
        self.use(se_e2_a(sel=[2, 4]))
        self.assert_as_program(script())
        output = self.run_lammps(script(steps=3)).output
        self.assertEqual(len(re.findall(r"(?im)^.*warning.*\bsel\b", output)), 1, output)


class Dynamics(DeepPotTest):
    def assert_conserves_energy(self, name, limit, **variables):
        first = None
        for kokkos, ranks in product((False, True), (1, 2)):
            with self.subTest(kokkos=kokkos, ranks=ranks):
                thermo = Run(WATER, STYLE, kokkos, ranks, 3 - ranks, **variables).thermo()
                self.assertEqual(thermo[-1, 0], 1000)
                drift = (thermo[:, 2] - thermo[0, 2]) / 192
                print(
                    f"{name}, kokkos={kokkos}, ranks={ranks}: drift {drift[-1]:.1e} eV/atom "
                    f"after 1,000 steps, and at most {np.abs(drift).max():.1e}"
                )
                self.assertLess(np.abs(drift).max(), limit)
                first = thermo if first is None else first
                np.testing.assert_allclose(thermo[:, :4], first[:, :4], 1e-7, 1e-7)
        return first

    def test_the_shipped_model(self):
        thermo = self.assert_conserves_energy("se_e2_a", 1e-4, **SHIPPED)
        if thermo is not None:
            self.assertLess(np.abs(thermo[:, 3] - 300).max(), 100)

    def test_dpa1(self):
        # Random weights do not keep atoms apart, so 1/r needs its protection.
        self.use(dpa1(set_davg_zero=True, env_protection=1.0, sel=[60], attn_dotr=False))
        self.assert_conserves_energy("DPA-1", 1e-4, model=self.model, data=SHIPPED["data"])


class Refusals(DeepPotTest):
    def assert_refused(self, text, message, ranks=1):
        for kokkos in (False, True):
            with self.subTest(message, kokkos=kokkos):
                run = self.run_lammps(text, kokkos=kokkos, ranks=ranks)
                self.assertEqual(run.status, 1, run.output)
                self.assertRegex(run.output, f"ERROR.*{message}")

    def test_bad_commands(self):
        cases = {
            "Xe": PAIR.replace("O H", "O Xe"),
            "pair_coeff": PAIR.replace("O H", "O"),
            "pair_style deeppot/xp": "pair_style ${style}",
            "not pt, pt_expt or tf": PAIR.replace("${model}", "${model} backend keras"),
            "float16": PAIR.replace("${model}", "${model} float16"),
        }
        for message, pair in cases.items():
            self.assert_refused(script(pair), message)

    def test_units_without_a_scale(self):
        self.assert_refused(script(before_box="units lj"), "units lj")

    def test_a_missing_file(self):
        self.model.unlink()
        for ranks in (1, 2):
            self.assert_refused(script(), "potential.yaml", ranks)

    def test_a_damaged_file(self):
        whole = self.model.read_text()
        self.model.write_text(whole[: len(whole) // 2])
        self.assert_refused(script(), "potential.yaml")

    def test_an_option_that_is_not_implemented(self):
        self.use(dpa1(tebd_input_mode="other"))
        self.assert_refused(script(), "tebd_input_mode")

    def test_a_term_that_only_the_training_settings_show(self):
        self.use(se_e2_a() | {"model_def_script": {"use_srtab": "table.txt"}})
        self.assert_refused(script(), "use_srtab")


if __name__ == "__main__":
    unittest.main()
