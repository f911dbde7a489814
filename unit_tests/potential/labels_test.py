"""xp_potential reads labels and parameters, from folders of systems too, and reports its errors."""

import os
import re
import unittest
from pathlib import Path

import numpy as np
import numpy_reference
from random_models import se_atten_v2, se_e2_a
from systems import scattered, write_system
from xyz_files import LATTICE, PotentialTest, frame, numbers

from program import BOX, COORD, EXAMPLE, TYPES

WATER = EXAMPLE.parent / "water"
RANDOM = np.random.default_rng(2)


def reports_in(printed):
    blocks = printed.split("# errors of ")[1:]
    lines = r"(?m)^(\w.*?) *: (\S+) eV"
    return [{name: float(value) for name, value in re.findall(lines, block)} for block in blocks]


def expected_report(errors):
    """`errors` has, for each frame, its atoms and its errors by quantity."""
    report = {}
    for quantity, name in (("energy", "Energy"), ("force", "Force "), ("virial", "Virial")):
        for suffix in ("", "/Natoms")[: 1 if quantity == "force" else 2]:
            own = [
                np.ravel(each[quantity]) / (n if suffix else 1)
                for n, each in errors
                if quantity in each
            ]
            if own:
                report[f"{name} MAE{suffix}"] = np.abs(np.concatenate(own)).mean()
                report[f"{name} RMSE{suffix}"] = np.sqrt((np.concatenate(own) ** 2).mean())
    for name in ("MAE", "RMSE"):
        if f"Virial {name}" in report:
            report[f"Stress {name}"] = report[f"Virial {name}"] / abs(np.linalg.det(BOX))
    return report


class Labels(PotentialTest):
    def noisy(self, coord, types, quantities):
        """Returns labels, and the errors that the model will have against them."""
        exact = numpy_reference.evaluate(self.document, coord, types, BOX)
        errors = {name: RANDOM.normal(size=np.shape(exact[name])) for name in quantities}
        return {name: exact[name] - errors[name] for name in quantities}, (len(types), errors)

    def assert_reports(self, printed, *errors):
        found = reports_in(printed)
        self.assertEqual(
            [sorted(each) for each in found], [sorted(expected_report(e)) for e in errors]
        )
        for report, own in zip(found, errors, strict=True):
            self.assert_close(report, expected_report(own), 1e-6)

    def test_a_folder_of_systems(self):
        errors = []
        for name, atoms, quantities in (
            ("a/x", 8, ("energy", "force", "virial")),
            ("b", 5, ("energy", "force")),
        ):
            frames = [scattered(seed=seed)[:atoms] for seed in range(atoms - 3)]
            labels, own = zip(
                *(self.noisy(each, TYPES[:atoms], quantities) for each in frames), strict=True
            )
            # The second system numbers its types the other way round.
            types, names = (TYPES, ["O", "H"]) if atoms == 8 else (1 - TYPES[:atoms], ["H", "O"])
            system = write_system(
                self.folder / "all" / name, frames, types, [BOX] * len(frames), names
            )
            for quantity in quantities:
                np.save(system / f"set.000/{quantity}.npy", [each[quantity] for each in labels])
            errors.append(own)
        (self.folder / "all/loop").symlink_to(self.folder / "all")
        done = self.succeed(self.potential, "all")
        self.assertIn("2 DeePMD systems of 7 frames", done.stderr)
        self.assertIn("5 to 8: 2 to 3 O, 3 to 5 H", done.stderr)
        self.assert_reports(done.stdout, *errors, errors[0] + errors[1])
        self.assert_reports(
            self.succeed(self.potential, "all", "--frames", 2).stdout, errors[0][:2]
        )

    def test_extended_xyz(self):
        labels, errors = self.noisy(COORD, TYPES, ("energy", "force", "virial"))
        stress = -labels["virial"] / np.linalg.det(BOX)

        def labelled(prefix, tensor):
            keys = f"{prefix}energy={labels['energy']} {prefix}{tensor}"
            columns = f"Properties=species:S:1:pos:R:3:{prefix}forces:R:3"
            decoy = " energy=1" if prefix else ""
            return self.xyz(
                frame(
                    f"{LATTICE} {keys} {columns}{decoy}",
                    columns=[COORD, labels["force"].reshape(-1, 3)],
                )
            )

        for prefix, tensor, options in (
            ("", f'virial="{numbers(labels["virial"])}"', []),
            ("REF_", f'stress="{numbers(stress)}"', []),
            ("dft_", f'stress="{numbers(stress)}"', ["--label-prefix", "dft_"]),
        ):
            with self.subTest(prefix):
                done = self.succeed(self.potential, labelled(prefix, tensor), *options)
                self.assert_reports(done.stdout, [errors])

    def test_a_stress_in_voigts_order(self):
        virial = numpy_reference.evaluate(self.document, COORD, TYPES, BOX)["virial"]
        six = -virial[[0, 4, 8, 5, 2, 1]] / np.linalg.det(BOX)
        done = self.succeed(
            self.potential,
            self.xyz(frame(f'{LATTICE} stress="{numbers(six)}"')),
            "--repeat",
            2,
            1,
            1,
        )
        self.assertLess(reports_in(done.stdout)[0]["Virial RMSE"], 1e-10)

    def test_damaged_labels_are_refused_unless_they_are_not_wanted(self):
        system = self.system()
        np.save(system / "set.000/force.npy", np.zeros((1, 21)))
        self.refuse("force.npy: has shape", self.potential, system)
        self.assertNotIn("#", self.succeed(self.potential, system, "--no-labels").stdout)
        self.variable = "XP_DEEPMD"
        self.assertNotIn("#", self.succeed(self.potential, system).stdout)

    def test_the_shipped_potential_has_the_errors_that_its_page_gives(self):
        held_out = Path(os.environ["XP_REFERENCE_DATA"], "deepmd/water/data_0")
        if not held_out.is_dir():
            self.skipTest("there is no reference data")
        (report,) = reports_in(self.succeed(WATER / "water.xp", held_out).stdout)
        page = (WATER / "README.md").read_text()
        self.assertIn(f"{report['Force  RMSE']:.3f} eV/A", page)
        self.assertIn(f"{1000 * report['Energy RMSE/Natoms']:.2f} meV", page)
        self.assertLess((WATER / "water.xp").stat().st_size, 1e6)


class Parameters(PotentialTest):
    FRAME, ATOM = np.array([0.3, -2.0]), RANDOM.normal(size=(8, 3))

    def test_each_source(self):
        for make in (se_e2_a, se_atten_v2):
            document = make(fitting={"numb_fparam": 2, "numb_aparam": 3})
            model, system = self.model(document), self.system()

            def expected(aparam, document=document):
                return numpy_reference.evaluate(
                    document, COORD, TYPES, BOX, True, self.FRAME, aparam
                )

            np.save(system / "set.000/fparam.npy", [self.FRAME])
            np.save(system / "set.000/aparam.npy", [self.ATOM.ravel()])
            self.assert_close(self.evaluate(model, system), expected(self.ATOM))
            comment = f'{LATTICE} fparam="0.3 -2" Properties=species:S:1:pos:R:3:aparam:R:3'
            path = self.xyz(frame(comment, columns=[COORD, self.ATOM]))
            self.assert_close(self.evaluate(model, path), expected(self.ATOM))
            flags = self.evaluate(model, self.data, "--fparam=0.3,-2", "--aparam=1,2,3")
            self.assert_close(flags, expected(np.tile([1, 2, 3], (8, 1))))

    def test_a_default_and_what_is_missing(self):
        document = se_e2_a(fitting={"numb_fparam": 2, "default_fparam": [0.3, -2.0]})
        expected = numpy_reference.evaluate(document, COORD, TYPES, BOX, fparam=self.FRAME)
        self.assert_close(self.evaluate(self.model(document), self.data), expected)
        self.refuse(
            "--fparam has 1 number, but the model takes 2", self.potential, self.data, "--fparam", 1
        )
        self.refuse("the model takes none", self.potential, self.data, "--aparam", 1)
        self.refuse("finite", self.potential, self.data, "--fparam", "nan,1")
        model = self.model(se_e2_a(fitting={"numb_aparam": 1}))
        self.refuse("atoms.data: has no aparam.*--aparam", model, self.data)


if __name__ == "__main__":
    unittest.main()
