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
from random_models import dpa1, se_e2_a, variants
from systems import BOX, scattered, write_data_file, write_system

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/deepmd"
RESULTS = ("energy", "atom_energy", "force", "virial", "atom_virial")
MODELS = (se_e2_a, dpa1)
COORD = scattered()
TYPES = np.array([0, 1, 1, 0, 1, 0, 1, 1])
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


def sel_warnings(errors):
    return [line for line in errors.splitlines() if "warning" in line and "sel" in line]


class ProgramTest(unittest.TestCase):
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
            [os.path.abspath(os.environ["XP_DEEPMD"]), *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | quiet,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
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


class Physics(ProgramTest):
    STEP = 1e-5

    def slopes(self, model, frames, boxes):
        """Central differences, from frames that come in pairs of a step up and a step down."""
        energy = self.evaluate(model, self.system(frames, boxes=boxes))["energy"]
        return (energy[::2] - energy[1::2]) / (2 * self.STEP)

    def steps(self, rows):
        units = np.eye(3 * rows).reshape(-1, rows, 3)
        return [sign * self.STEP * unit for unit in units for sign in (1, -1)]

    def test_forces_and_virial_are_derivatives(self):
        for make in MODELS:
            with self.subTest(make.__name__):
                model = self.model(make(by_slot=True))
                moved = [COORD + step for step in self.steps(len(COORD))]
                strains = [np.eye(3) + step.T for step in self.steps(3)]
                expected = {
                    "force": -self.slopes(model, moved, [BOX] * len(moved)),
                    "virial": -self.slopes(model, COORD @ strains, BOX @ strains),
                }
                self.assert_close(self.evaluate(model, self.data), expected, 1e-7)

    def test_invariances(self):
        random = np.random.default_rng(5)
        rotation = np.linalg.qr(random.normal(size=(3, 3)))[0]
        rotation *= np.linalg.det(rotation)
        other_cells = random.integers(-3, 4, COORD.shape) @ BOX
        frames = [COORD, COORD + 17.3, COORD + other_cells, COORD @ rotation]
        order = [3, 7, 1, 0, 6, 2, 5, 4]  # The first atom keeps its type, as DPA-1's padding needs.
        for make in MODELS:
            with self.subTest(make.__name__):
                model = self.model(make())
                found = self.evaluate(
                    model, self.system(frames, boxes=[BOX] * 3 + [BOX @ rotation])
                )
                first, moved, wrapped, turned = (
                    {name: found[name][frame] for name in RESULTS} for frame in range(4)
                )
                self.assert_close(moved, first)
                self.assert_close(wrapped, first)
                expected = {
                    "atom_energy": first["atom_energy"],
                    "force": first["force"].reshape(-1, 3) @ rotation,
                    "atom_virial": rotation.T @ first["atom_virial"].reshape(-1, 3, 3) @ rotation,
                }
                self.assert_close(turned, expected)
                shuffled = self.evaluate(model, self.system([COORD[order]], TYPES[order]))
                self.assert_close(
                    shuffled, {name: first[name].reshape(8, -1)[order] for name in expected}
                )

    def test_no_jump_at_the_cutoff(self):
        # Unless davg is zero, DPA-1 does jump for a neighbour whose type is not its padding's.
        frames = [[[0, 0, 0], [-1, 0.5, 0], [r, 0, 0]] for r in (4 - 1e-7, 4, 4 + 1e-7)]
        for make in MODELS:
            with self.subTest(make.__name__):
                model = self.model(make())
                found = self.evaluate(model, self.system(frames, [0, 1, 0], None))
                self.assertLess(np.ptp(found["energy"]), 1e-10)
                self.assertLess(np.ptp(found["force"], axis=0).max(), 1e-9)


class Options(ProgramTest):
    def test_repeat(self):
        for make in MODELS:
            with self.subTest(make.__name__):
                model = self.model(make())
                one = self.evaluate(model, self.data)
                many = self.evaluate(model, self.data, "--repeat", 2, 1, 3)
                self.assert_close(many, {name: 6 * one[name] for name in ("energy", "virial")})
                for name in ("atom_energy", "force"):
                    expected = np.sort(np.repeat(one[name], 6))
                    self.assert_close({name: np.sort(many[name])}, {name: expected})

    def test_float32(self):
        for make in MODELS:
            with self.subTest(make.__name__):
                model = self.model(make())
                double = self.evaluate(model, self.data)
                single = self.evaluate(model, self.data, "--float32")
                self.assert_close(single, double, 1e-4)
                self.assertGreater(np.abs(single["force"] - double["force"]).max(), 1e-10)
                # Geometry in float32 would lose these positions to 1e-2.
                far = self.system([COORD + 1e5])
                self.assert_close(self.evaluate(model, far, "--float32"), double, 1e-4)

    def test_threads(self):
        for make in MODELS:
            model = self.model(make())
            energy = self.evaluate(model, self.data)["energy"]
            runs = {
                count: self.evaluate(
                    model, self.data, "--repeat", 4, 4, 3, f"--kokkos-num-threads={count}"
                )
                for count in (1, 2, 5)
            }
            for count, found in runs.items():
                with self.subTest(make.__name__, threads=count):
                    self.assert_close(found, runs[1], 1e-9)
                    self.assert_close(found, {"energy": 48 * energy}, 1e-9)

    def test_types_are_matched_by_name(self):
        document = se_e2_a()
        model, expected = (
            self.model(document),
            numpy_reference.evaluate(document, COORD, TYPES, BOX),
        )
        self.assert_close(self.evaluate(model, self.data), expected)
        swapped = write_data_file(self.folder / "swapped.data", COORD, 1 - TYPES, BOX)
        self.assert_close(self.evaluate(model, swapped, "--types", "H,O"), expected)
        system = self.system(types=1 - TYPES, type_map=["H", "O"])
        self.assert_close(self.evaluate(model, system), expected)

    def test_frames_of_several_sets_in_either_precision(self):
        document = se_e2_a()
        model = self.model(document)
        frames = np.float32([scattered(seed=seed) for seed in range(4)]).astype(float)
        boxes = np.float32([BOX * (1 + 0.01 * frame) for frame in range(4)]).astype(float)
        system = self.system(frames[2:], boxes=boxes[2:], name="set.001")
        write_system(system, frames[:2], TYPES, boxes[:2], dtype=np.float32)
        energies = [
            numpy_reference.evaluate(document, coord, TYPES, box, derivatives=False)["energy"]
            for coord, box in zip(frames, boxes, strict=True)
        ]
        self.assert_close(self.evaluate(model, system), {"energy": energies})
        self.assert_close(self.evaluate(model, system, "--frames", 3), {"energy": energies[:3]})

    def test_time(self):
        done = self.run_program(self.model(se_e2_a()), self.data, "--time", 3)
        self.assertEqual(done.returncode, 0, done.stderr)
        (seconds,) = re.findall(r"(?m)^seconds per evaluation: (\S+)$", done.stdout)
        self.assertGreater(float(seconds), 0)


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
            ("fitting/exclude_types", [0]),
            ("fitting/atom_ener", [1.0, None]),
            ("fitting/tot_ener_zero", True),
            ("fitting/novelty", 1),
        ]
        attention = [
            ("descriptor/tebd_input_mode", "strip"),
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
