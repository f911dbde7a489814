"""xp_deepmd refuses what is damaged or not implemented, and names the cause."""

import unittest
from pathlib import Path

import model_file
import numpy as np
from random_models import dpa1, se_e2_a
from systems import BOX, write_data_file

from program import COORD, TYPES, ProgramTest

MISSING = object()

EMBEDDING = "descriptor/embeddings/networks/0"
FITTING = "fitting/nets/networks/0"
ATTENTION = "descriptor/attention_layers/attention_layers/0"


def edited(make, path, value):
    """A model with one entry set, changed by a function, or removed. It is tiny, to load fast."""
    sel = [2, 3] if make is se_e2_a else [5]
    document = make(sel=sel, neuron=[2, 4], axis_neuron=2, fitting={"neuron": [3, 3]})
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("/"))
    node = document["model"]
    for key in parents:
        node = node[key]
    if value is MISSING:
        del node[last]
    else:
        node[last] = value(node[last]) if callable(value) else value
    return document


class Refusals(ProgramTest):
    def test_options_that_are_not_implemented(self):
        shared = [
            ("type", "spin_ener"),
            ("atom_exclude_types", [1]),
            ("pair_exclude_types", [[0, 1]]),
            ("novelty", 1),
            ("descriptor/type", "se_e3"),
            ("descriptor/@version", 99),
            ("descriptor/exclude_types", [[0, 1]]),
            ("descriptor/spin", {"use_spin": [True, False]}),
            ("descriptor/compress", {"@variables": {}}),
            ("descriptor/env_mat/use_exp_switch", True),
            ("descriptor/precision", "float16"),
            ("descriptor/novelty", 1),
            (f"{EMBEDDING}/layers/0/activation_function", "softplus"),
            (f"{FITTING}/layers/0/novelty", 1),
            ("fitting/type", "dipole"),
            ("fitting/numb_fparam", 1),
            ("fitting/numb_aparam", 1),
            ("fitting/dim_case_embd", 2),
            ("fitting/use_aparam_as_mask", True),
            ("fitting/exclude_types", [0]),
            ("fitting/atom_ener", [1.0, None]),
            ("fitting/tot_ener_zero", True),
            ("fitting/novelty", 1),
        ]
        attention = [
            ("descriptor/tebd_input_mode", "other"),
            ("descriptor/lmax", 2),
            ("descriptor/attn_mask", True),
            ("descriptor/use_econf_tebd", True),
            ("descriptor/exclude_types", [[0, 1]]),
            (f"{ATTENTION}/attention_layer/num_heads", 5),
            (f"{ATTENTION}/attention_layer/novelty", 1),
        ]
        for make, cases in ((se_e2_a, shared), (dpa1, attention)):
            for path, value in cases:
                with self.subTest(path, model=make.__name__):
                    model = self.model(edited(make, path, value))
                    self.refuse(rf"(?<!\w){path.split('/')[-1]}\b", model, self.data)

    def test_a_data_modifier(self):
        document = se_e2_a() | {"model_def_script": {"modifier": {"type": "dipole_charge"}}}
        self.refuse("modifier", self.model(document), self.data)

    def test_damaged_models(self):
        weights = f"{FITTING}/layers/1/@variables/w"
        ragged = model_file.array_node(np.ones((3, 3))) | {"value": [[1, 2, 3], [1], [1, 2, 3]]}
        words = model_file.array_node(np.full((3, 3), "one")) | {"dtype": "float64"}
        shared = [
            ("descriptor", MISSING),
            ("type_map", MISSING),
            ("descriptor/rcut", MISSING),
            ("descriptor/@variables/dstd", MISSING),
            (weights, MISSING),
            ("descriptor/embeddings/networks/1", MISSING),
            (f"{FITTING}/layers/2", MISSING),
            (f"{EMBEDDING}/layers", []),
            ("descriptor", [1, 2]),
            ("descriptor/rcut", "far"),
            ("descriptor/rcut", float("nan")),
            ("descriptor/rcut_smth", 5.0),
            ("descriptor/sel", [6, -1]),
            ("descriptor/sel", [5]),
            ("descriptor/sel", [2, 2**40]),
            ("descriptor/axis_neuron", 5),
            ("descriptor/@variables/davg", lambda davg: davg[:, 1:]),
            ("descriptor/@variables/dstd", lambda dstd: 0 * dstd),
            ("@variables/out_bias", lambda bias: bias[:, 1:]),
            ("fitting/@variables/bias_atom_e", lambda bias: bias[1:]),
            (f"{FITTING}/layers/1/@variables/b", lambda b: b[1:]),
            (f"{FITTING}/layers/1/@variables/idt", lambda idt: idt[1:]),
            (weights, lambda w: w[1:]),
            (weights, np.ravel),
            (weights, lambda w: np.where(np.eye(3), np.nan, w)),
            (weights, lambda w: np.where(np.eye(3), np.inf, w)),
            (weights, ragged),
            (weights, words),
        ]
        attention = [
            ("descriptor/type_embedding", MISSING),
            ("descriptor/type_embedding/embedding/layers/0/@variables/w", lambda w: w[1:]),
            (f"{ATTENTION}/attention_layer/in_proj/@variables/w", lambda w: w[:, 1:]),
            (f"{ATTENTION}/attention_layer/out_proj/@variables/w", lambda w: w[1:]),
            (f"{ATTENTION}/attn_layer_norm/@variables/w", lambda w: w[1:]),
        ]
        for make, cases in ((se_e2_a, shared), (dpa1, attention)):
            for number, (path, value) in enumerate(cases):
                with self.subTest(path, model=make.__name__, case=number):
                    self.refuse("potential.yaml", self.model(edited(make, path, value)), self.data)

    def test_files_that_are_not_models(self):
        whole = model_file.dumps(se_e2_a())
        texts = ["", "just words\n", "model: [1, 2\n", "\0\1\2\3", "model: &a {descriptor: *a}\n"]
        texts += [whole[: len(whole) * tenths // 10] for tenths in (1, 5, 9)]
        for text in texts:
            with self.subTest(text[:20], length=len(text)):
                self.refuse("potential.yaml", self.model(text), self.data)
        self.refuse("absent.yaml", "absent.yaml", self.data)
        self.refuse("system", self.system(), self.data)

    def test_unknown_atom_types(self):
        model = self.model(se_e2_a())
        self.refuse("Xe", model, self.data, "--types", "O,Xe")
        self.refuse(r"\b2\b", model, self.data, "--types", "O")
        self.refuse("Xe", model, self.system(type_map=["O", "Xe"]))
        self.refuse(r"\b7\b", model, self.system(types=7 * TYPES))
        self.refuse(r"\b3\b", model, write_data_file(self.data, COORD, 2 * TYPES, BOX))

    def test_damaged_inputs(self):
        model = self.model(se_e2_a())
        flat = COORD.reshape(1, -1)
        cases = [
            ("type.raw", Path.unlink),
            ("type.raw", lambda path: path.write_text("0\nH\n" * 4)),
            ("set.000/box.npy", Path.unlink),
            ("set.000/box.npy", lambda path: np.save(path, np.tile(BOX.ravel(), (2, 1))[:, :6])),
            ("set.000/coord.npy", lambda path: path.write_text("not an array")),
            ("set.000/coord.npy", lambda path: path.write_bytes(path.read_bytes()[:40])),
            ("set.000/coord.npy", lambda path: path.write_bytes(path.read_bytes()[:-8])),
            ("set.000/coord.npy", lambda path: np.save(path, flat[:, 3:])),
            ("set.000/coord.npy", lambda path: np.save(path, flat.astype(complex))),
            ("set.000/coord.npy", lambda path: np.save(path, np.where(flat > 5, np.nan, flat))),
        ]
        for number, (name, damage) in enumerate(cases):
            with self.subTest(name, case=number):
                system = self.system()
                damage(system / name)
                self.refuse(name, model, system)
        self.refuse("box", model, self.system(boxes=[0 * BOX]))
        self.refuse("absent.data", model, "absent.data")
        self.data.write_text("\n".join(self.data.read_text().splitlines()[:-2]) + "\n")
        self.refuse("atoms.data", model, self.data)

    def test_bad_arguments(self):
        model = self.model(se_e2_a())
        self.refuse("--float16", model, self.data, "--float16")
        self.refuse("repeat", model, self.data, "--repeat", 2, 0, 2)
        self.refuse("frames", model, self.data, "--frames", "many")
        done = self.run_program(model, self.data, "--output", self.data / "results")
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn("atoms.data/results", done.stderr)


if __name__ == "__main__":
    unittest.main()
