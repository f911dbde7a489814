"""xp_deepmd's results match DeePMD-kit's test case and the NumPy reference."""

import os
import unittest
from pathlib import Path

import model_file
import numpy as np
import numpy_reference
from random_models import dpa1, se_e2_a, variants
from systems import BOX, scattered

from program import COORD, EXAMPLE, RESULTS, TYPES, ProgramTest


class ReferenceData(ProgramTest):
    def setUp(self):
        super().setUp()
        folder = os.environ.get("XP_REFERENCE_DATA")
        if not folder or not Path(folder, "deepmd").is_dir():
            self.skipTest("there is no reference data")
        self.reference = Path(folder, "deepmd").resolve()
        self.trained = self.reference / "deeppot_sea.yaml"

    def test_the_test_case(self):
        cases = model_file.load(self.reference / "deeppot-testcase.yaml")["results"]
        self.assertEqual(len(cases), 3)
        document = model_file.load(self.trained)
        for case in cases:
            with self.subTest(box=case["box"]):
                expected = {
                    "atom_energy": np.array(case["atomic_energy"], float),
                    "force": np.array(case["force"], float),
                    "atom_virial": np.array(case["atomic_virial"], float),
                }
                expected["energy"] = expected["atom_energy"].sum()
                expected["virial"] = expected["atom_virial"].reshape(-1, 9).sum(0)
                coord, types = np.reshape(case["coord"], (-1, 3)), np.array(case["atype"])
                box = case["box"] and np.reshape(case["box"], (3, 3))
                system = self.system([coord], types, None if box is None else [box])
                self.assert_close(self.evaluate(self.trained, system), expected)
                # The other tests rest on the NumPy reference, so it answers to the same case.
                self.assert_close(numpy_reference.evaluate(document, coord, types, box), expected)

    def test_se_atten_v2(self):
        model = self.reference / "cases/se_atten_v2.yaml"
        found = self.evaluate(model, self.reference / "water.lmp")
        self.assert_close(found, {"energy": 96.26406003746163}, 1e-9)

    def test_tables_of_a_trained_model(self):
        arguments = self.trained, self.reference / "water/data_0", "--frames", 2
        exact, tabulated = self.evaluate(*arguments), self.evaluate(*arguments, "--tables")
        self.assert_close(tabulated, {"force": exact["force"]}, 1e-6)

    def test_water_frames(self):
        system = self.reference / "water/data_0"
        found = self.evaluate(self.trained, system, "--frames", 2)
        coord, box = (
            np.load(system / f"set.000/{name}.npy")[1].astype(float).reshape(-1, 3)
            for name in ("coord", "box")
        )
        types = np.loadtxt(system / "type.raw", int)
        document = model_file.load(self.trained)
        expected = numpy_reference.evaluate(document, coord, types, box, derivatives=False)
        self.assert_close({name: found[name][1] for name in RESULTS}, expected, 1e-9)


class Results(ProgramTest):
    def test_the_shipped_model(self):
        model, data = EXAMPLE / "water.yaml", EXAMPLE / "water.data"
        found = self.evaluate(model, data)
        atoms = np.loadtxt(data.read_text().split("Atoms # atomic")[1].splitlines())
        coord, types, box = atoms[:, 2:], atoms[:, 1].astype(int) - 1, 12.416 * np.eye(3)
        document = model_file.load(model)
        expected = numpy_reference.evaluate(document, coord, types, box, derivatives=False)
        self.assert_close(found, expected)
        self.assertTrue(0.3 < found["force"].std() < 2, "not the forces of water at 300 K")

    def test_every_option(self):
        for name, document in variants():
            with self.subTest(name):
                three = len(document["model"]["type_map"]) == 3
                self.assert_as_reference(document, types=np.arange(8) % 3 if three else TYPES)

    def test_a_system_of_several_chunks(self):
        # A chunk of attention is 3,000 edges, an atom counts as 8, and these have some 4,000 edges.
        box = 3 * BOX
        coord, types = scattered(box, (7, 7, 8)), np.arange(392) % 3 % 2
        document = dpa1(attn_layer=1, sel=[40])
        found = self.evaluate(self.model(document), self.system([coord], types, [box]))
        self.assert_close(found, numpy_reference.evaluate(document, coord, types, box), 1e-9)

    def test_padding_in_dpa1_has_the_type_of_the_first_atom(self):
        self.assert_as_reference(dpa1(), types=1 - TYPES)

    def test_unusual_systems(self):
        thin = np.diag([3.1, 6, 7])
        apart = np.array([[0, 0, 0], [1, 0.2, 0], [30, 0, 0]])
        systems = {
            "an atom sees its own images": (scattered(thin, (1, 2, 2)), TYPES[:4], thin),
            "open, with a lone atom": (apart, TYPES[:3], None),
            "one atom": (apart[:1], TYPES[:1], None),
            "a type is absent": (COORD[:4], np.zeros(4, int), BOX),
        }
        for document in (se_e2_a(), dpa1(), dpa1(smooth_type_embedding=False)):
            for name, system in systems.items():
                with self.subTest(name, model=document["model"]["descriptor"]["type"]):
                    self.assert_as_reference(document, *system)

    def test_more_neighbours_than_sel(self):
        for make, sel in ((se_e2_a, [2, 3]), (se_e2_a, [1, 20]), (dpa1, [4])):
            for by_slot in (False, True):
                with self.subTest(sel=sel, by_slot=by_slot):
                    self.assert_as_reference(make(sel=sel, by_slot=by_slot), warnings=1)

    def test_near_neighbours_of_one_type_crowd_out_the_other(self):
        coord = np.array([[0, 0, 0], [1, 0, 0], [0, 1.1, 0], [0, 0, 1.2], [-2, 0, 0]])
        types = np.array([0, 1, 1, 1, 0])
        self.assert_as_reference(se_e2_a(sel=[1, 2]), coord, types, None, warnings=1)

    def test_one_warning_for_many_evaluations(self):
        system = self.system([COORD] * 3, boxes=[BOX] * 3)
        self.evaluate(self.model(se_e2_a(sel=[2, 3])), system, "--time", 2, warnings=1)

    def test_booleans_in_another_case(self):
        text = model_file.dumps(se_e2_a())
        other = self.evaluate(self.model(text.replace("false", "False")), self.data)
        self.assert_close(other, self.evaluate(self.model(text), self.data))

    def test_settings_that_only_training_reads(self):
        document = se_e2_a()
        document["@variables"] = {"min_nbor_dist": 0.9}
        document["model"]["fitting"] |= {"atom_ener": [], "rcond": 0.001}
        self.assert_as_reference(document)


if __name__ == "__main__":
    unittest.main()
