"""What a model file says around its networks is used, or refused by name."""

import os
import unittest
from pathlib import Path

import model_file
import numpy as np
import numpy_reference
import yaml
from random_models import dpa1, se_e2_a

from program import BOX, COORD, TYPES, ProgramTest


def from_pt_expt(document):
    return {key: document[key] for key in ("model", "model_def_script", "software", "version")}


def from_tensorflow(document):
    return document | {"backend": "TensorFlow"}


class Cases(ProgramTest):
    """Files that DeePMD-kit 3.2.0 wrote, and the energies that it gives."""

    def setUp(self):
        super().setUp()
        folder = Path(os.environ.get("XP_REFERENCE_DATA", "absent"), "deepmd").resolve()
        if not (folder / "cases").is_dir():
            self.skipTest("there is no reference data")
        self.cases, self.water = folder / "cases", folder / "water.lmp"

    def test_a_repulsive_table(self):
        self.refuse("use_srtab", self.cases / "with_table.yaml", self.water)

    def test_the_graph_form(self):
        model = self.cases / "graph_form.yaml"
        self.assert_close(self.evaluate(model, self.water), {"energy": 56.5208632}, 1e-7)
        padded = self.evaluate(model, self.water, "--backend", "pt")
        self.assert_close(padded, {"energy": 78.2950713}, 1e-7)


class Backends(ProgramTest):
    def test_the_graph_form(self):
        for options in ({"attn_layer": 0}, {}, {"smooth_type_embedding": False}):
            for sel in (4, 30):
                with self.subTest(sel=sel, **options):
                    self.assert_as_reference(from_pt_expt(dpa1(by_slot=True, sel=[sel], **options)))

    def test_a_lone_atom_in_the_graph_form(self):
        coord = np.array([[0, 0, 0], [1, 0.2, 0], [30, 0, 0]])
        self.assert_as_reference(from_pt_expt(dpa1(attn_layer=0)), coord, TYPES[:3], None)

    def test_se_e2_a_has_no_graph_form(self):
        self.assert_as_reference(from_pt_expt(se_e2_a(sel=[2, 3])), warnings=1)

    def test_tensorflow(self):
        for widths in ([18, 36, 36], [36, 5, 10]):
            self.assert_as_reference(from_tensorflow(se_e2_a(fitting={"neuron": widths})))
        self.assert_as_reference(from_tensorflow(se_e2_a(sel=[1, 3])), warnings=1)
        self.assert_as_reference(from_tensorflow(dpa1(smooth_type_embedding=False)))

    def test_the_option_wins(self):
        document = dpa1(smooth_type_embedding=False)
        forms = {"pt": document, "pt_expt": from_pt_expt(document), "tf": from_tensorflow(document)}
        model = self.model(document | {"backend": "Another"})
        for name, form in forms.items():
            expected = numpy_reference.evaluate(form, COORD, TYPES, BOX)
            self.assert_close(self.evaluate(model, self.data, "--backend", name), expected)

    def test_a_file_that_does_not_tell(self):
        def anonymous(**options):
            return self.model({"model": dpa1(**options)["model"]})

        alike = {"set_davg_zero": True, "smooth_type_embedding": False}
        expected = numpy_reference.evaluate(dpa1(**alike), COORD, TYPES, BOX)
        self.assert_close(self.evaluate(anonymous(**alike), self.data), expected)
        for differing in (
            {"set_davg_zero": False},
            {"smooth_type_embedding": True},
            {"by_slot": True},
            {"sel": [4]},
        ):
            with self.subTest(**differing):
                self.refuse("--backend", anonymous(**alike | differing), self.data)


class Settings(ProgramTest):
    def test_terms_that_only_the_training_settings_show(self):
        for key, settings in [
            *(
                (key, {key: value})
                for key, value in {
                    "use_srtab": "table.txt",
                    "spin": {"use_spin": [True, False]},
                    "bridging_method": "ZBL",
                    "pair_exclude_types": [[0, 1]],
                    "model_dict": {"water": {"type_map": ["O"]}},
                    "novelty": 1,
                }.items()
            ),
            ("novelty", {"descriptor": {"novelty": True}}),
            ("atom_ener", {"fitting_net": {"atom_ener": [0.0, None]}}),
            ("use_econf_tebd", {"type_embedding": {"use_econf_tebd": True}}),
        ]:
            with self.subTest(key):
                self.refuse(
                    rf"/{key} is set",
                    self.model(se_e2_a() | {"model_def_script": settings}),
                    self.data,
                )

    def test_other_entries_of_the_file(self):
        for extra in ({"novelty": 1}, {"@variables": {"novelty": 1}}):
            self.refuse("novelty is set", self.model(se_e2_a() | extra), self.data)
        text = model_file.dumps(se_e2_a())
        self.refuse("more than one YAML document", self.model(f"{text}---\n{text}"), self.data)

    def test_settings_that_change_nothing(self):
        settings = {
            "_comment": "water",
            "use_srtab": None,
            "sw_rmin": 0.8,
            "bridging_method": "None",
            "novelty": False,
            "descriptor": {"type": "se_a", "sel": "auto", "seed": 1, "exclude_types": []},
            "fitting_net": {"neuron": [7, 7, 5], "atom_ener": [None, None]},
        }
        self.assert_as_reference(se_e2_a() | {"model_def_script": settings})

    def test_other_kinds_of_model(self):
        inner = se_e2_a(sel=[2, 3])["model"]
        cases = {
            "spin is not implemented": {"type": "spin_ener", "backbone_model": inner, "spin": {}},
            "tabulated pair terms": {"type": "zbl", "models": [inner, inner]},
            "sums of models": {"type": "linear", "models": [inner, inner]},
            "multi-task": {"model_dict": {"water": inner}},
            "fitting/type is 'dipole'": inner | {"fitting": {"type": "dipole"}, "descriptor": {}},
        }
        for cause, model in cases.items():
            with self.subTest(cause):
                self.refuse(
                    cause, self.model(with_aliases({"model": model, "copy": model})), self.data
                )


class SharingDumper(model_file.Dumper):
    def ignore_aliases(self, data):
        return not isinstance(data, dict | list)


def with_aliases(document):
    return yaml.dump(document, Dumper=SharingDumper)


class Aliases(ProgramTest):
    def test_shared_parts(self):
        document = se_e2_a()
        networks = document["model"]["descriptor"]["embeddings"]["networks"]
        networks[1] = networks[0]
        text = with_aliases(document)
        self.assertIn("*id", text)
        expected = numpy_reference.evaluate(document, COORD, TYPES, BOX)
        self.assert_close(self.evaluate(self.model(text), self.data), expected)

    def test_aliases_that_multiply(self):
        nested = "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(80))
        for text in (
            f"row: &r [{'0.5, ' * 1000}]\nmodel: [{'*r, ' * 180_000}]\n",
            f"word: &w {'x' * 400_000}\nmodel: [{'*w, ' * 80_000}]\n",
            f"a0: &a0 [1]\n{nested}model: *a80\n",
        ):
            self.refuse("aliases stand for 1 MB more", self.model(text), self.data)


if __name__ == "__main__":
    unittest.main()
