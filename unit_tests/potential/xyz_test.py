"""xp_potential reads and writes extended XYZ."""

import unittest

import numpy as np
import numpy_reference
from random_models import se_e2_a
from xyz_files import LATTICE, SPECIES, PotentialTest, frame, numbers, read_frames

from program import BOX, COORD, TYPES


class Reading(PotentialTest):
    def test_files_as_people_write_them(self):
        expected = numpy_reference.evaluate(self.document, COORD, TYPES, BOX)
        moved = frame(
            f"{LATTICE} Properties=id:I:1:pos:R:3:Z:I:1", range(8), [COORD, 8 - 7 * TYPES]
        )
        cases = {
            "plain": frame(),
            "Windows, with a byte order mark": "\ufeff" + frame().replace("\n", "\r\n"),
            "tabs and blank lines": "\n" + frame().replace(" ", "\t") + "\n \n",
            "no last line end": frame().rstrip(),
            "keys in another case": frame(
                LATTICE.lower() + " PBC='t t T' properties=species:S:1:pos:R:3"
            ),
            "nested brackets": frame(f"Lattice = {BOX.tolist()} pbc=[True, True, True]"),
            "a matrix as ASE writes it": frame(f'{LATTICE} stress="_JSON {np.eye(3).tolist()}"'),
            "an empty value": frame(f"name= {LATTICE}"),
            "braces": frame(f"Lattice={{{numbers(BOX)}}}"),
            "other keys": frame(
                f"""it's "a \\"b\\" # Lattice=1" note="pbc=F" flag {LATTICE} x=\u00c5"""
            ),
            "atomic numbers as species": frame(species=8 - 7 * TYPES),
            "species in lower case": frame(species=np.char.lower(SPECIES)),
            "further columns": frame(columns=[COORD, TYPES]),
            "columns in another order": moved.replace(".0\n", "\n"),
        }
        for name, text in cases.items():
            with self.subTest(name):
                self.assert_close(self.evaluate(self.potential, self.xyz(text, "atoms")), expected)

    def test_boundaries(self):
        slab = BOX * [[1], [1], [0]]
        for comment, box in {
            "water, of 8 atoms": None,
            "": None,
            f'{LATTICE} pbc="F F F"': None,
            f'Lattice="{numbers(slab)}" pbc="T T F"': slab + np.diag([0, 0, 40]),
        }.items():
            with self.subTest(comment):
                found = self.evaluate(self.potential, self.xyz(frame(comment)))
                self.assert_close(found, numpy_reference.evaluate(self.document, COORD, TYPES, box))

    def test_numbered_types_keep_their_order(self):
        expected = numpy_reference.evaluate(self.document, COORD, TYPES, BOX)
        for species, names in (
            (TYPES + 1, "O,H"),
            (2 - TYPES, "H,O"),
            ([f"Type_{1 - each}" for each in TYPES], "H,O"),
            (3 - 2 * TYPES, "H,H,O"),
        ):
            with self.subTest(names):
                path = self.xyz(frame(species=species))
                self.assert_close(self.evaluate(self.potential, path, "--types", names), expected)

    def test_keys_that_would_go_unread(self):
        self.refuse(
            "must be given as Lattice", self.potential, self.xyz(frame(f'cell="{numbers(BOX)}"'))
        )
        self.refuse(
            "--label-prefix 'dft_'", self.potential, self.xyz(frame()), "--label-prefix", "dft_"
        )

    def test_species_and_the_models_names(self):
        expected = numpy_reference.evaluate(self.document, COORD, TYPES, BOX)
        path = self.xyz(frame())
        self.assert_close(self.evaluate(self.model(se_e2_a(("OW", "HW"))), path), expected)
        numbered = self.model(se_e2_a(("Type_0", "Type_1")))
        self.refuse("is 'O'.*only Type_0 Type_1.*--types", numbered, path)
        self.assert_close(self.evaluate(numbered, path, "--types", "Type_0,Type_1"), expected)

    def test_a_fault_has_its_line_and_cause(self):
        whole = frame()
        cases = {
            ":9: the file ends after 7 of the 8 atoms": whole[: whole.rindex("H ")],
            ":10: expected a frame's number of atoms.*more atoms": whole.replace("8\n", "7\n", 1),
            ":11: expected an atom's 4 columns, found 1": whole.replace("8\n", "9\n", 1) + whole,
            ":3: the coordinate 'nan'": frame(columns=[np.full((8, 3), np.nan)]),
            ":2: Lattice has 3 numbers": frame('Lattice="1 2 3"'),
            ":2: Lattice has 18 numbers": frame(LATTICE.replace(".", ",")),
            ":2: .*never closes": frame(LATTICE[:-1]),
            ":2: the key Lattice has two": frame(f'{LATTICE} Lattice="{numbers(2 * BOX)}"'),
            ":2: .*no volume": frame('Lattice="1 0 0 0 1 0 1 1 0"'),
            ":2: .*periodic, but there is no Lattice": frame('pbc="T T T"'),
            ":2: pbc holds 'yes'": frame(f'{LATTICE} pbc="yes yes no"'),
            ":2: Properties must list species and pos": frame("Properties=species:S:1:x:R:3"),
            ":2: Properties must give pos 3": frame("Properties=species:S:1:pos:R:2"),
            ":2: Properties gives 'pos' the count": frame("Properties=species:S:1:pos:R:-3"),
            ":3: expected an atom's 7 columns": frame("Properties=species:S:1:pos:R:3:forces:R:3"),
            ":2: energy holds 'high'": frame("energy=high"),
            ":1: expected a frame's number of atoms": "0\n\n",
            ":1: the file is empty": "",
            ": atom type 1 is 'Xe'": frame(species=np.array(["O", "Xe"])[TYPES]),
        }
        for cause, text in cases.items():
            with self.subTest(cause):
                self.refuse(f"atoms.extxyz{cause}", self.potential, self.xyz(text))
        done = self.run_program(self.potential, self.xyz(whole + frame(columns=[COORD[[0] * 8]])))
        self.assertRegex(done.stderr, "atoms.extxyz:11: frame 1: atoms 1 and 2 coincide")


class Writing(PotentialTest):
    def test_frames_of_different_sizes(self):
        path = self.xyz(frame() + frame("", SPECIES[:3], [COORD[:3]]))
        self.refuse(
            "frame 1: has another number of atoms.*extxyz", self.potential, path, "--output", "out"
        )
        self.assertFalse((self.folder / "out").exists())
        self.succeed(self.potential, path, "--output", "out.xyz")
        crystal, molecule = read_frames(self.folder / "out.xyz")
        for found, count, box in ((crystal, 8, BOX), (molecule, 3, None)):
            expected = numpy_reference.evaluate(self.document, COORD[:count], TYPES[:count], box)
            self.assert_close(
                found | {"force": found["forces"], "atom_energy": found["energies"]}, expected
            )
            np.testing.assert_array_equal(found["pos"], COORD[:count])
            self.assertEqual(list(found["species"][:, 0]), list(SPECIES[:count]))
        self.assert_close(
            crystal, {"Lattice": BOX, "stress": -crystal["virial"] / np.linalg.det(BOX)}
        )
        self.assertEqual((crystal["pbc"], molecule["pbc"]), ("T T T", "F F F"))
        self.assertNotIn("stress", molecule)

    def test_its_own_output_is_an_input_with_no_errors(self):
        self.succeed(self.potential, self.data, "--output", "first.extxyz")
        printed = self.succeed(self.potential, "first.extxyz", "--output", "second.xyz").stdout
        self.assertRegex(printed, r"Force  RMSE +: (0\.0+e\+00|\S+e-1[5-9])")
        (second,) = read_frames(self.folder / "second.xyz")
        self.assert_close(second, {"REF_energy": second["energy"], "REF_forces": second["forces"]})

    def test_nothing_is_overwritten_or_misnamed(self):
        path = self.xyz(frame())
        self.refuse("would overwrite", self.potential, path, "--output", path)
        self.refuse("cannot write", self.potential, path, "--output", "absent/out.xyz")
        odd = self.model(se_e2_a(("O\nH 0 0 0", "H")))
        self.refuse("cannot be a species", odd, self.data, "--output", "out.xyz")
        self.assertEqual((path.read_text(), list(self.folder.glob("out*"))), (frame(), []))

    def test_frames_before_a_fault_are_kept(self):
        path = self.xyz(frame() + frame(columns=[COORD[[0] * 8]]))
        self.assertEqual(
            self.run_program(self.potential, path, "--output", "out.xyz").returncode, 1
        )
        self.assertEqual(len(read_frames(self.folder / "out.xyz")), 1)


if __name__ == "__main__":
    unittest.main()
