"""A DeePMD model that xp_potential saves, with or without tables, gives the model's results."""

import unittest

import numpy as np
import numpy_reference
from random_models import dpa1, se_atten_v2, se_e2_a
from xyz_files import PotentialTest

from program import BOX, COORD, TYPES

WIDE = {"neuron": [12, 24, 48]}


class Saving(PotentialTest):
    def test_each_kind_of_model(self):
        for document in (se_e2_a(type_one_side=False), dpa1(by_slot=True), se_atten_v2()):
            with self.subTest(document["model"]["descriptor"]["type"]):
                self.succeed(self.model(document), "--save", "saved.xp")
                expected = numpy_reference.evaluate(document, COORD, TYPES, BOX)
                self.assert_close(self.evaluate("saved.xp", self.data), expected)

    def test_the_warning_about_sel_is_saved(self):
        self.succeed(self.model(se_e2_a(sel=[2, 3])), "--save", "saved.xp")
        self.evaluate("saved.xp", self.data, warnings=1)

    def test_tables(self):
        for document in (
            se_e2_a(**WIDE),
            se_e2_a(type_one_side=False, rcut_smth=3.5, **WIDE),
            dpa1(attn_layer=0, **WIDE),
            se_atten_v2(attn_layer=0, type_one_side=False, **WIDE),
        ):
            with self.subTest(document["model"]["descriptor"]["type"]):
                done = self.succeed(self.model(document), "--tables", "--save", "saved.xp")
                self.assertIn("with tables to 1e-06 from 0.5 A", done.stderr)
                found = self.evaluate("saved.xp", self.data)
                expected = numpy_reference.evaluate(document, COORD, TYPES, BOX)
                self.assert_close(found, expected, 1e-6)
                self.assertGreater(np.abs(found["force"] - expected["force"]).max(), 1e-13)

    def test_mistakes(self):
        self.refuse("INPUT is required", self.potential)
        self.refuse("would overwrite", self.potential, "--save", self.potential)
        self.refuse("cannot write", "absent.yaml", "--save", "absent/saved.xp")
        self.refuse("requires --tables", self.potential, self.data, "--table-tolerance", 1e-5)
        self.refuse("tolerance = 1", self.potential, self.data, "--tables", "--table-tolerance", 1)
        self.succeed(self.potential, "--save", "saved.xp")
        self.refuse("saved.xp: .*built in", "saved.xp", self.data, "--float32")
        self.refuse("saved.xp:1: ", self.potential, "saved.xp")


if __name__ == "__main__":
    unittest.main()
