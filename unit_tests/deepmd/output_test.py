"""What xp_deepmd tells a person, and what it leaves in --output when something fails."""

import os
import re
import resource
import signal
import subprocess
import unittest

import numpy as np
from random_models import se_e2_a
from systems import write_system

from program import BOX, COORD, EXAMPLE, RESULTS, TYPES, ProgramTest


def start(*arguments, **how):
    environment = {name: value for name, value in os.environ.items() if name != "OMP_PROC_BIND"}
    return subprocess.Popen(
        [os.environ["XP_DEEPMD"], *map(str, arguments)],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **how,
    )


class Summary(ProgramTest):
    def test_the_shipped_model(self):
        arguments = EXAMPLE / "water.yaml", EXAMPLE / "water.data"
        found = self.evaluate(*arguments)
        printed, told = start(*arguments).communicate()
        self.assertRegex(printed, r"\Aframe 0 energy \S+\n\Z")
        lines = dict(re.split(r"  +", line, maxsplit=1) for line in told.splitlines())
        self.assertEqual(
            list(lines), ["model", "input", "atoms", "types", "energy", "largest force", "time"]
        )
        self.assertEqual(lines["atoms"], "192: 64 O, 128 H")
        self.assertIn("1 = O, 2 = H", lines["types"])
        self.assertIn(f"{found['energy'][0]:.10g} eV", lines["energy"])
        sizes = np.linalg.norm(found["force"].reshape(-1, 3), axis=1)
        self.assertIn(
            f"{sizes.max():.6g} eV/A, on atom {sizes.argmax() + 1} ", lines["largest force"]
        )


class Failures(ProgramTest):
    def setUp(self):
        super().setUp()
        self.potential, self.output = self.model(se_e2_a()), self.folder / "output"

    def contents(self):
        return {path.name: path.read_bytes() for path in self.output.iterdir() if path.is_file()}

    def frames_kept(self):
        (count,) = {len(np.load(self.output / f"{name}.npy")) for name in RESULTS}
        return count

    def test_a_bad_frame_is_named_and_those_before_it_are_kept(self):
        good = [COORD * (1 + 0.01 * k) for k in range(4)]
        expected = self.evaluate(self.potential, self.system(good, boxes=[BOX] * 4))
        system = self.system(good[:3], boxes=[BOX] * 3)
        write_system(
            system, [good[3], COORD[[0, 1, 2, 3, 4, 2, 6, 7]]], TYPES, [BOX] * 2, name="set.001"
        )
        self.output = self.folder / "partial"
        done = self.run_program(self.potential, system, "--output", self.output)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(
            done.stderr, r"set.001/coord.npy: frame 4 \(row 1 .*atoms 3 and 6 coincide"
        )
        self.assertIn("frames 0 to 3", done.stderr)
        self.assert_close(
            {name: np.load(self.output / f"{name}.npy") for name in RESULTS}, expected
        )

    def test_other_errors_have_their_place(self):
        system = self.system(
            [COORD, np.where(COORD[5, 1] == COORD, np.nan, COORD)], boxes=[BOX] * 2
        )
        self.refuse("coord.npy: frame 1: vector 6 is not finite", self.potential, system)
        self.refuse(
            "box.npy: frame 1: the box has no volume",
            self.potential,
            self.system([COORD] * 2, boxes=[BOX, BOX[[0, 1, 1]]]),
        )
        document = se_e2_a()
        document["model"]["descriptor"]["@variables"]["dstd"] *= 1e-300
        self.refuse("atoms.data: .* not finite", self.model(document), self.data)

    def test_an_interrupted_run_keeps_its_frames(self):
        count = 20_000  # The lines of so many frames fill a pipe, so the run cannot end by itself.
        process = start(
            self.potential,
            self.system([COORD] * count, boxes=[BOX] * count),
            "--output",
            self.output,
        )
        process.stdout.readline()
        for _ in range(2):  # As `timeout` does.
            process.send_signal(signal.SIGTERM)
        _, told = process.communicate()
        self.assertEqual(process.returncode, -signal.SIGTERM, told)
        self.assertIn(f"frames 0 to {self.frames_kept() - 1} ", told)

    def test_an_unwritable_output_is_noticed_first(self):
        (self.output / "force.npy").mkdir(parents=True)
        self.refuse("cannot write .*force.npy", "absent.yaml", self.data, "--output", self.output)
        self.refuse("cannot make the folder", "absent.yaml", self.data, "--output", self.data / "x")
        self.refuse(
            "labels would be overwritten",
            self.potential,
            self.data,
            "--output",
            self.system() / "set.000",
        )

    def test_a_refused_run_leaves_nothing(self):
        self.refuse("absent.yaml", "absent.yaml", self.data, "--output", self.output / "deep/er")
        self.assertFalse(self.output.exists())

    def test_a_write_that_fails_midway_leaves_the_old_files(self):
        self.evaluate(self.potential, self.data)
        before = self.contents()
        system = self.system([COORD] * 10, boxes=[BOX] * 10)

        def limit_files():  # Only atom_virial.npy is larger.
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        process = start(self.potential, system, "--output", self.output, preexec_fn=limit_files)
        _, told = process.communicate()
        self.assertEqual(process.returncode, 1, told)
        self.assertRegex(told, "cannot write .*atom_virial.npy': File too large")
        self.assertEqual(self.contents(), before)

    def test_new_files_replace_the_old_through_links(self):
        self.evaluate(self.potential, self.data)
        elsewhere = (self.output / "force.npy").rename(self.folder / "kept.npy")
        elsewhere.chmod(0o640)
        (self.output / "force.npy").symlink_to(elsewhere)
        done = self.run_program(
            self.potential, self.system([COORD] * 2, boxes=[BOX] * 2), "--output", self.output
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual((self.frames_kept(), len(np.load(elsewhere))), (2, 2))
        self.assertEqual(elsewhere.stat().st_mode & 0o777, 0o640)
        self.assertEqual(len(self.contents()), len(RESULTS))


if __name__ == "__main__":
    unittest.main()
