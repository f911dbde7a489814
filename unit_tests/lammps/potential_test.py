"""pair_style xp and xp/kk against xp_potential, which XP_DEEPMD names here."""

import os
import subprocess
import unittest
from itertools import product
from unittest import mock

import deeppot_test
import numpy as np
from deeppot_test import BARS_PER_ENERGY_DENSITY, BOX, COORD, PAIR, ROOT, TYPES, script
from lammps_run import Run

# isort: split
import model_file
import numpy_reference
from random_models import se_atten_v2, se_e2_a
from systems import write_data_file

WATER = ROOT / "examples/water"


class PotentialTest(deeppot_test.DeepPotTest):
    style = "xp"

    def forces(self, text, **how):
        return self.run_lammps(text, **how).last_frame()[:, 1:4]

    def assert_refused(self, text, message):
        run = self.run_lammps(text, ranks=2)
        self.assertEqual(run.status, 1, run.output)
        self.assertRegex(run.output, f"ERROR.*{message}")


class MessagePassing(PotentialTest):
    def setUp(self):
        super().setUp()
        self.model = WATER / "water.xp"
        text = (WATER / "water.data").read_text()
        self.box = float(
            next(line for line in text.splitlines() if "xhi" in line).split()[1]
        ) * np.eye(3)
        atoms = np.loadtxt(text.split("Atoms # atomic")[1].splitlines())
        self.coord, self.types = atoms[:, 2:5] % self.box[0, 0], atoms[:, 1].astype(int) - 1

    def test_one_two_and_four_ranks(self):
        self.data = WATER / "water.data"
        self.assert_as_program(script(), ranks=(1, 2, 4), box=self.box)

    def test_a_rank_that_owns_no_atoms(self):
        # The water fills just under three of four slices, so the last has ghosts alone.
        box = self.box @ np.diag([1.35, 1, 1])
        write_data_file(self.data, self.coord, self.types, box)
        text = script(before_box="processors 4 1 1")
        self.assertRegex(self.run_lammps(text, ranks=4).output, r"Nlocal:.* 0 min")
        self.assert_as_program(text, ranks=[4], box=box)

    def test_a_rank_without_even_ghosts(self):
        box = self.box @ np.diag([8, 1, 1])
        write_data_file(self.data, self.coord + np.array([10, 0, 0]), self.types, box)
        self.assert_as_program(script(before_box="processors 2 1 1"), ranks=[2], box=box)

    def test_a_cell_that_is_smaller_than_the_cutoff(self):
        box = np.array([[3.0, 0, 0], [0.4, 3.2, 0], [0.3, -0.5, 3.1]])
        coord = np.array([[1, 1, 1], [1.96, 1, 1], [0.76, 1.93, 1]])
        write_data_file(self.data, coord, [0, 1, 1], box)
        self.assert_as_program(script(), box=box)

    def test_tables_while_one_rank_has_an_edge_below_their_range(self):
        self.data = WATER / "water.data"
        pair = PAIR.replace("${model}", "${model} tables table_tolerance 1e-4")
        self.assert_as_program(script(pair), "--tables", "--table-tolerance=1e-4", box=self.box)
        self.data = self.folder / "close.data"
        coord = self.coord.copy()
        coord[:2] = [[3, 3, 3], [3, 3, 3.4]]
        write_data_file(self.data, coord, self.types, self.box)
        self.assert_as_program(script(pair), ranks=[2], box=self.box)

    def test_tiled_communication(self):
        self.data = WATER / "water.data"
        text = script(PAIR + "\ncomm_style tiled\nbalance 0.9 rcb")
        self.assert_as_program(text, ranks=[4], box=self.box)

    def test_exchanges_through_kokkos_buffers(self):
        self.data = WATER / "water.data"
        expected = self.program_results()["force"]
        self.style = "device"
        text = f"plugin load {os.environ['XP_FAULTY_PLUGIN']}\n{script()}"
        package = ["comm/pair/forward", "device", "comm/pair/reverse", "device"]
        for ranks in (1, 2):
            found = self.forces(text, kokkos=True, ranks=ranks, package=package)
            np.testing.assert_allclose(found.ravel(), expected, 0, 1e-9)

    def test_energy_is_conserved(self):
        text = (WATER / "in.water").read_text()
        files = {"model": WATER / "water.xp", "data": WATER / "water.data"}
        for kokkos, ranks in ((False, 2), (True, 1)):
            with self.subTest(kokkos=kokkos, ranks=ranks):
                thermo = Run(text, "xp", kokkos, ranks, 3 - ranks, **files).thermo()
                drift = np.abs(thermo[:, 2] - thermo[0, 2]).max() / 192
                print(f"kokkos={kokkos}, ranks={ranks}: at most {drift:.1e} eV/atom")
                self.assertEqual(thermo[-1, 0], 1000)
                self.assertLess(drift, 1e-4)
                self.assertLess(np.abs(thermo[:, 3] - 300).max(), 100)

    def test_the_installed_plugin(self):
        prefix = self.folder / "prefix"
        install = [os.environ["XP_CMAKE"], "--install", os.environ["XP_BUILD"], "--prefix", prefix]
        subprocess.run([*install, "--component", "lammps"], check=True, capture_output=True)
        (plugin,) = prefix.glob("**/lammps/xpplugin.so")
        self.data = WATER / "water.data"
        with mock.patch.dict(os.environ, LAMMPS_PLUGIN_PATH=str(plugin.parent)):
            self.assert_as_program(script(), ranks=[1], box=self.box)


class Features(PotentialTest):
    def test_a_bare_pair_coeff_and_tables(self):
        self.use(se_e2_a(neuron=[12, 24, 48]))
        self.assert_as_program(
            script("pair_style xp ${model} tables\npair_coeff * *"), "--tables", ranks=[1]
        )
        write_data_file(self.data, COORD, np.arange(36) % 3, BOX)
        self.assert_refused(
            script("pair_style xp ${model}\npair_coeff * *"), "3 atom types.*only 2"
        )

    def test_hybrid_counts_only_its_own_atoms(self):
        types = np.arange(36) % 3
        write_data_file(self.data, COORD[types < 2], types[types < 2], BOX)
        expected = self.program_results()
        write_data_file(self.data, COORD, types, BOX)
        others = "pair_coeff * 3 zero"
        for lines in (
            f"pair_coeff * * xp O H NULL\n{others}",
            f"pair_coeff * * xp O H H\n{others}",
        ):
            for kokkos in (False, True):
                with self.subTest(lines, kokkos=kokkos):
                    text = script(f"pair_style hybrid xp ${{model}} zero 5\n{lines}")
                    # The style zero has no Kokkos form, and lj/cut with no strength is the same.
                    text = text.replace("zero 5", "lj/cut 5").replace("zero", "lj/cut 0 1")
                    run = self.run_lammps(text, kokkos=kokkos, ranks=2)
                    atoms = run.last_frame()
                    self.assertAlmostEqual(run.thermo()[0, 1], expected["energy"], 9)
                    np.testing.assert_allclose(
                        atoms[types < 2, 1:4].ravel(), expected["force"], 0, 1e-9
                    )
                    np.testing.assert_array_equal(atoms[types == 2, 1:5], 0)
        self.assert_refused(script(PAIR + " NULL"), "NULL needs pair_style hybrid")

    def test_every_unit_style(self):
        expected = self.program_results()
        # These are one eV and one angstrom, from their definitions. LAMMPS has six or seven digits.
        joules = 1.602176634e-19
        units = {
            "real": (23.060548, 1),
            "si": (joules, 1e-10),
            "cgs": (1e7 * joules, 1e-8),
            "electron": (1 / 27.211386, 1 / 0.52917721),
            "micro": (1e15 * joules, 1e-4),
            "nano": (1e21 * joules, 0.1),
        }
        for (name, (energy, length)), kokkos in zip(units.items(), [False, True] * 3, strict=True):
            with self.subTest(name):
                write_data_file(self.data, COORD * length, TYPES, BOX * length)
                text = script(f"{PAIR}\nneighbor {length} bin", f"units {name}")
                run = self.run_lammps(text, kokkos=kokkos)
                np.testing.assert_allclose(run.thermo()[0, 1] / energy, expected["energy"], 1e-5)
                forces = run.last_frame()[:, 1:4].ravel() * length / energy
                np.testing.assert_allclose(forces, expected["force"], 1e-5, 1e-8)

    def test_the_virial_of_nine_components(self):
        # LAMMPS's xy is x times the force along y, which is the entry [1, 0] of xp's.
        tensors = self.program_results()["atom_virial"].reshape(-1, 9)[
            :, [0, 4, 8, 3, 6, 7, 1, 2, 5]
        ]
        self.assertGreater(np.abs(tensors[:, 3] - tensors[:, 6]).max(), 1e-4)
        text = script().replace("stress/atom", "centroid/stress/atom")
        for kokkos in (False, True):
            found = self.run_lammps(text, kokkos=kokkos, ranks=2).last_frame()[:, 5:]
            np.testing.assert_allclose(-found / BARS_PER_ENERGY_DENSITY, tensors, 0, 1e-9)

    def test_fix_adapt_scales_everything(self):
        adapt = PAIR + "\nvariable s equal 0.25\nfix scale all adapt 1 pair xp scale TYPES v_s"
        whole = self.run_lammps(script())
        for kokkos in (False, True):
            part = self.run_lammps(script(adapt.replace("TYPES", "* *")), kokkos=kokkos)
            np.testing.assert_allclose(part.thermo()[0, 1:], whole.thermo()[0, 1:] / 4, 1e-10)
            np.testing.assert_allclose(
                part.last_frame()[:, 1:], whole.last_frame()[:, 1:] / 4, 1e-9, 1e-9
            )
        self.assert_refused(script(adapt.replace("TYPES", "1 1")), "one scale for all")

    def test_mistakes(self):
        for words, message in {
            "out_freq": "out_freq has no value",
            "out_freq -1": "below 0",
            "float32 sideways": "'sideways' is no keyword",
            "ttm electrons": "ttm is not implemented",
            "fparam 1": "fparam is given, but the model takes none",
            f"{WATER}/water.xp": "cutoffs 4 and 5",
            "${model} out_file absent/deviation": "cannot write absent/deviation",
        }.items():
            with self.subTest(words):
                self.assert_refused(script(PAIR.replace("${model}", "${model} " + words)), message)


class Deviation(PotentialTest):
    def setUp(self):
        super().setUp()
        # The last one lists its elements the other way round.
        documents = se_e2_a(), se_atten_v2(set_davg_zero=True), se_e2_a(("H", "O"), neuron=[2, 4])
        self.results, self.paths = [], []
        for number, document in enumerate(documents):
            self.paths.append(self.folder / f"model{number}.yaml")
            self.paths[-1].write_text(model_file.dumps(document))
            types = 1 - TYPES if number == 2 else TYPES
            self.results.append(numpy_reference.evaluate(document, COORD, types, BOX))

    def pair(self, words):
        return PAIR.replace("${model}", " ".join([*map(str, self.paths), words]))

    def expected_line(self, floor=None):
        def spread(values):
            mean = values.mean(0)
            found = np.sqrt(((values - mean) ** 2).sum(-1).mean(0))
            return found if floor is None else found / (np.linalg.norm(mean, axis=-1) + floor)

        v = spread(np.array([each["virial"][:, None] / 36 for each in self.results]))
        f = spread(np.array([each["force"].reshape(-1, 3) for each in self.results]))
        return [v.max(), v.min(), np.sqrt((v**2).mean()), f.max(), f.min(), f.mean(), *f]

    def test_the_file_that_dp_gen_reads(self):
        for kokkos, ranks in product((False, True), (1, 2)):
            with self.subTest(kokkos=kokkos, ranks=ranks):
                run = self.run_lammps(
                    script(self.pair("out_freq 2 atomic"), steps=5), kokkos=kokkos, ranks=ranks
                )
                np.testing.assert_allclose(
                    run.last_frame()[:, 1:4].ravel(), self.results[0]["force"], 0, 1e-9
                )
                header, *lines = run.files["model_devi.out"].splitlines()
                names = [f"{kind}_devi_{of}" for of in "vf" for kind in ("max", "min", "avg")]
                self.assertEqual(header.split(), ["#", "step", *names, "atm_devi_f(N)"])
                table = np.loadtxt(lines)
                self.assertEqual(list(table[:, 0]), [0, 2, 4])
                np.testing.assert_allclose(table[1, 1:], self.expected_line(), 1e-6)

    def test_relative_deviations_and_a_restart(self):
        pair = self.pair("out_file own.out relative 0.3 relative_v 0.3")
        again = f"reset_timestep 100\n{pair}\nrun 0\n"
        lines = self.run_lammps(script(pair) + "undump all\n" + again).files["own.out"].splitlines()
        self.assertEqual([line.split()[0] for line in lines], ["#", "0", "100"])
        np.testing.assert_allclose(np.loadtxt(lines)[1, 1:], self.expected_line(0.3)[:6], 1e-6)
        self.assertNotIn("model_devi.out", self.run_lammps(script(self.pair("out_freq 0"))).files)


class Parameters(PotentialTest):
    def setUp(self):
        super().setUp()
        self.document = se_e2_a(fitting={"numb_fparam": 1, "numb_aparam": 2})
        self.use(self.document)

    def pair(self, words, after=""):
        return script(PAIR.replace("${model}", "${model} " + words) + "\n" + after)

    def test_numbers(self):
        self.assert_as_program(self.pair("fparam 0.5 aparam -1 2"), "--fparam=0.5", "--aparam=-1,2")

    def test_computes_and_fixes(self):
        # The atoms move, but no fix integrates them.
        heat = "velocity all create 3 1\ncompute T all temp\ncompute x all property/atom id type\n"
        fix = "variable a equal 1\nvariable b equal 3\nfix F all ave/time 1 1 1 v_a v_b\nrun 0\n"
        aparam = np.column_stack([np.arange(1, 37), TYPES + 1])
        expected = numpy_reference.evaluate(self.document, COORD, TYPES, BOX, True, [3], aparam)[
            "force"
        ]
        for (source, lines), kokkos in product(
            (("compute T", heat), ("fix F 2", heat + fix)), (False, True)
        ):
            with self.subTest(source, kokkos=kokkos):
                text = self.pair(f"fparam_from_{source} aparam_from_compute x", lines)
                np.testing.assert_allclose(
                    self.forces(text, kokkos=kokkos, ranks=2).ravel(), expected, 0, 1e-9
                )

    def test_rerun_finds_its_computes(self):
        text = self.pair("fparam 3 aparam_from_compute x", "compute x all property/atom id type")
        expected = self.run_lammps(text).thermo()[0, 1]
        dump = "write_dump all custom in.dump id x y z modify format float %.17g"
        again = text.replace("run 0", f"{dump}\nrerun in.dump dump x y z")
        self.assertNotEqual(again, text)
        self.assertAlmostEqual(self.run_lammps(again).thermo()[0, 1], expected, 9)

    def test_mistakes(self):
        for words, message in {
            "aparam 1 2": "fparam is not given, but the model takes 1",
            "fparam 1 aparam 1": "aparam has 1 numbers",
            "fparam 1 fparam_from_compute T": "given already",
            "aparam 1 2 fparam_from_compute absent": "compute absent, which does not exist",
            "aparam 1 2 fparam_from_compute thermo_pe": "needs the forces",
            "fparam 1 aparam_from_compute thermo_temp": "does not give 2 numbers for each atom",
        }.items():
            with self.subTest(words):
                self.assert_refused(self.pair(words), message)


if __name__ == "__main__":
    unittest.main()
