"""What each option of xp_deepmd does."""

import re
import unittest

import numpy as np
import numpy_reference
from random_models import se_e2_a
from systems import BOX, scattered, write_data_file, write_system

from program import COORD, MODELS, TYPES, ProgramTest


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


if __name__ == "__main__":
    unittest.main()
