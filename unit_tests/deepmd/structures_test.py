"""Structures as ASE, dpdata, LAMMPS and people write them. Each is read, or refused by name."""

import shutil
import unittest

import model_file
import numpy as np
import numpy_reference
from random_models import dpa1, se_e2_a
from systems import write_system

from program import EXAMPLE, ProgramTest

MODEL = EXAMPLE / "water.yaml"
# What DeePMD-kit gives for this model and molecule.
ENERGY = -0.0163353047
WATER = np.array([[0, 0, 0], [0.96, 0, 0], [-0.24, 0.93, 0]])
CUBE = 10 * np.eye(3)
ASE_MASSES = "Masses\n\n1      1.0079999997406976 # H\n2      15.998999995884349 # O\n"


def masses(*lines):
    return "Masses\n\n" + "".join(f"{number} {line}\n" for number, line in enumerate(lines, 1))


class StructureTest(ProgramTest):
    def water(
        self,
        before="",
        columns=("2", "1", "1"),
        title="water",
        atoms="Atoms # atomic",
        after="",
        counts="2 atom types",
        comments=("", "", ""),
    ):
        """By default, hydrogen is type 1, which is not the model's order."""
        rows = zip(columns, WATER.tolist(), comments, strict=True)
        lines = [title, "", "3 atoms", counts, *(f"0 10 {axis}lo {axis}hi" for axis in "xyz")]
        lines += ["", before, atoms, ""]
        lines += [
            f"{k} {own} {x} {y} {z} {comment}"
            for k, (own, (x, y, z), comment) in enumerate(rows, 1)
        ]
        self.data.write_text("\n".join([*lines, "", after]))
        return self.data

    def assert_water(self, source, *options, says="largest force"):
        done = self.run_program(MODEL, source, *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertAlmostEqual(float(done.stdout.split()[-1]), ENERGY, 9)
        self.assertRegex(done.stderr, says)


class Elements(StructureTest):
    def test_the_file_says_which_element_a_type_is(self):
        cases = {
            ASE_MASSES: "comments",
            masses("1.008", "15.999"): "masses",
            masses("1", "16"): "masses",
            masses("2.014", "15.9994"): "masses",
            masses("2.014 # D", "16.0 # O"): "comments and masses",
            masses("1.008 # HO", "15.9994 #OW"): "masses",
            masses("1.0 # H", "1.0 # O"): "comments",
            masses("1.008", "15.999").lower(): "masses",
            masses("1 # (H)", "1 # O, in water"): "comments",
            "Pair Coeffs\n\n1 0 1 # H\n2 0.15 3.2 # O\n": "comments",
            "Atom Type Labels\n\n1 H\n2 O\n": "labels",
            "Atom Type Labels\n\n1 HW\n2 OW\n\nMasses\n\nOW 15.999\nHW 1.008\n": "masses",
        }
        for sections, source in cases.items():
            for place in ("before", "after"):
                with self.subTest(sections, place=place):
                    says = rf"1 = H, 2 = O \(from the file's {source}\)"
                    self.assert_water(self.water(**{place: sections}), says=says)
        self.assert_water(self.water(comments=("# O WAT", "# H WAT", "# H WAT")))
        self.assert_water(self.water(counts="2 atom types # H O"))

    def test_prose_is_not_a_name(self):
        self.assert_water(self.water(masses("1 # dummy", "1 # dummy"), "122"))
        self.assert_water(self.water(columns="122", comments=("", "# I moved this one", "")))

    def test_a_model_whose_names_only_begin_with_the_elements(self):
        for names in (("OW", "HW"), ("o", "h"), ("O", "H1")):
            document = se_e2_a(type_map=names)
            expected = numpy_reference.evaluate(document, WATER, np.array([0, 1, 1]), CUBE)
            for section in (ASE_MASSES, masses("1.008", "15.999")):
                self.assert_close(
                    self.evaluate(self.model(document), self.water(section)), expected
                )

    def test_types_that_no_atom_has_do_not_matter(self):
        self.assert_water(
            self.water(masses("1.008 # H", "15.999 # O", "12.011 # C"), counts="3 atom types")
        )

    def test_two_types_of_one_element(self):
        self.assert_water(self.water(masses("1.008", "2.014", "16"), "312", counts="3 atom types"))

    def test_the_option_wins(self):
        source = self.water(masses("15.999 # O", "1.008 # H"))
        self.assert_water(source, "--types", "H,O", says="from --types")

    def test_the_order_of_the_model_comes_last(self):
        for section in (
            "",
            masses("1", "1"),
            masses("1.0", "2.0"),
            masses("12", "12"),
            masses("16", "0.7"),
            "Masses\n\n* 1.0\n",
        ):
            with self.subTest(section):
                self.assert_water(
                    self.water(section, "122"), says="1 = O, 2 = H.*the model's order"
                )

    def test_ase_s_file_without_masses_gets_a_warning(self):
        source = self.water(columns="122", title="(written by ASE)")
        self.assert_water(source, says="warning: .*ASE.* alphabetical .* --types H,O")

    def test_masses_of_no_element_get_a_warning(self):
        self.assert_water(self.water(masses("9.95", "4.032"), "122"), says="warning: .*no element")

    def test_a_model_whose_types_are_not_elements(self):
        document = se_e2_a(type_map=("Type_0", "Type_1"))
        found = self.evaluate(self.model(document), self.water(ASE_MASSES))
        self.assert_close(
            found, numpy_reference.evaluate(document, WATER, np.array([1, 0, 0]), CUBE)
        )

    def test_a_model_that_has_a_name_twice(self):
        document = se_e2_a(type_map=("O", "H", "H"))
        source = self.water(masses("16", "1", "1"), "123", counts="3 atom types")
        found = self.evaluate(self.model(document), source)
        self.assert_close(found, numpy_reference.evaluate(document, WATER, np.arange(3), CUBE))
        self.refuse("more than one such type", self.model(document), self.water(ASE_MASSES))

    def test_what_is_contradictory_or_unknown(self):
        cases = {
            masses(
                "1.008 # O", "15.999 # H"
            ): ":11: atom type 1 has the mass of H, but is called 'O'",
            masses("1.008", "12.011"): "type 2 has the mass of C, and the model has only O H",
            masses("1.008 # H", "12.011 # C"): "type 2 is 'C', and the model has only O H",
            masses("2", "1"): "would both be H, by masses that may be placeholders",
            masses("1.008", "0.7"): "nothing says which element atom type 2 is",
            masses("1 # HW", "1 # OW"): "type 1 is called 'HW'",
            masses("1,008", "15,999"): ":11: expected an atom type and its mass",
            "Atom Type Labels\n\n1 O\n2 H\n\n" + ASE_MASSES: "'H' here, but 'O' on line 11",
            "Atom Type Labels\n\n1 HW\n2 OW\n": "type 1 is called 'HW'",
        }
        for sections, cause in cases.items():
            with self.subTest(sections):
                self.refuse(f"{cause}.*--types", MODEL, self.water(sections))
                self.assert_water(self.data, "--types", "H,O")
        self.refuse("is called 'HW'", MODEL, self.water(comments=("# OW", "# HW", "# HW")))
        self.refuse("placeholder", MODEL, self.water(masses("1"), "111", counts="1 atom types"))
        model = self.model(se_e2_a(type_map=("Ar", "Ca")))
        self.refuse("mass of Ar or Ca", model, self.water(masses("40", "40.078")))

    def test_other_units(self):
        title = "LAMMPS data file via write_data, version 4 Jul 2026, timestep = 0, units = "
        for units in ("metal", "real", "eV and Angstrom"):
            self.assert_water(self.water(ASE_MASSES, title=title + units))
        for units in ("nano", "lj", "electron"):
            self.refuse(f"units are '{units}'", MODEL, self.water(ASE_MASSES, title=title + units))
        source = self.water(masses("1.67e-06 # H", "2.66e-05 # O"))
        self.refuse("nano, micro, cgs or si", MODEL, source, "--types", "H,O")


class Styles(StructureTest):
    MOLECULAR = ("1 1", "1 2", "1 2")

    def test_columns_that_fit_two_styles(self):
        source = self.water(columns=self.MOLECULAR, atoms="Atoms")
        self.refuse("charge and the style molecular.*--atom-style", MODEL, source)
        self.assert_water(source, "--atom-style", "molecular", says="atom style molecular")
        charged = self.water(columns=("1 2", "2 1", "2 1"), atoms="Atoms")
        self.assert_water(charged, "--atom-style", "charge")

    def test_what_settles_the_style(self):
        for settled in (
            {"atoms": "Atoms # molecular"},
            {"atoms": "Atoms # atom_style bond"},
            {"counts": "2 atom types\n2 bonds\n1 bond types"},
            {"title": "LAMMPS data file. CGCMM style. atom_style angle generated by VMD/TopoTools"},
        ):
            with self.subTest(**settled):
                self.assert_water(
                    self.water(columns=self.MOLECULAR, **{"atoms": "Atoms"} | settled)
                )
        self.assert_water(self.water(columns=("1 0", "2 0", "2 0"), atoms="Atoms"))
        self.assert_water(self.water(columns=("1 1 -0.8", "1 2 0.4", "1 2 0.4"), atoms="Atoms"))

    def test_spheres_do_not_pass_as_the_full_style(self):
        source = self.water(columns=("1 1 2.5", "2 1 2.5", "2 1 2.5"), atoms="Atoms")
        self.refuse("sphere", MODEL, source)

    def test_a_style_that_only_the_title_names(self):
        source = self.water(atoms="Atoms", title="atom_style hybrid charge")
        self.refuse("'hybrid' is not supported", MODEL, source)


class Folders(StructureTest):
    def molecule(self):
        return self.system([WATER], [0, 1, 1], [CUBE])

    def test_what_deepmd_kit_reads(self):
        cases = [
            ("type.raw", lambda path: np.savetxt(path, [0, 1, 1])),
            ("type.raw", lambda path: np.savetxt(path, [[0, 1, 1]], header="types")),
            ("type.raw", lambda path: path.write_bytes(b"\xef\xbb\xbf0\r\n1\r\n1 # H")),
            ("type_map.raw", lambda path: path.write_bytes(b"\xef\xbb\xbfO # 0\r\nH\r\nC\r\n")),
            ("set.000/coord.npy", lambda path: np.save(path, WATER.ravel())),
            ("set.000/coord.npy", lambda path: np.save(path, WATER)),
            ("set.000/coord.npy", lambda path: np.save(path, np.asfortranarray([WATER], ">f8"))),
            ("set.000/box.npy", lambda path: np.save(path, CUBE.ravel())),
            ("set.000/box.npy", lambda path: np.save(path, CUBE.astype(int))),
            ("set.000/fparam.npy", lambda path: np.save(path, [[300.0]])),
            ("set.000/box.npy", lambda path: np.save(path, CUBE.reshape(1, 1, 9))),
            ("set.empty", lambda path: path.mkdir()),
            ("set.tar", lambda path: path.write_text("an archive")),
        ]
        for number, (name, write) in enumerate(cases):
            with self.subTest(name, case=number):
                system = self.molecule()
                write(system / name)
                self.assert_water(system)

    def test_what_is_refused(self):
        cases = [
            ("type.raw", lambda path: path.write_text("0\n1\n0.9\n"), r"type.raw:3: .*'0.9'"),
            ("type.raw", lambda path: path.write_text("0 1 -1"), "virtual atom"),
            ("type_map.raw", lambda path: path.write_text("# nothing\n"), "type_map.raw: is empty"),
            ("type_map.raw", lambda path: path.symlink_to("gone"), "type_map.raw: cannot open"),
            ("type_map.raw", lambda path: path.write_text("Type_0 Type_1"), "'Type_0'.*--types"),
            ("set.001", lambda path: path.symlink_to("gone"), "set.001"),
            (
                "set.000/real_atom_types.npy",
                lambda path: np.save(path, [[0, 1, 1]]),
                "mixed format",
            ),
            ("set.000/box.npy", lambda path: np.save(path, np.zeros((1, 9))), "no volume.*nopbc"),
            ("set.000/box.npy", lambda path: path.unlink(), "missing.*nopbc"),
        ]
        for name, write, cause in cases:
            with self.subTest(cause):
                system = self.molecule()
                write(system / name)
                self.refuse(cause, MODEL, system)

    def test_transposed_coordinates(self):
        system = self.system()
        np.save(system / "set.000/coord.npy", np.ones((1, 3, 8)))
        self.refuse(r"coord.npy: has shape \(1, 3, 8\)", MODEL, system)

    def test_a_neighbour_at_exactly_the_cutoff_counts(self):
        coord, types = np.array([[0, 0, 0], [4.0, 0, 0], [0, 1, 0]]), np.array([0, 1, 1])
        self.assert_as_reference(
            dpa1(attn_dotr=False, smooth_type_embedding=False), coord, types, None
        )


class OtherFormats(StructureTest):
    def test_structures(self):
        cell = "10 0 0\n0 10 0\n0 0 10\n"
        cases = {
            f"O H\n1.0\n{cell}O H\n1 2\nCartesian\n0 0 0\n": "POSCAR.*ase convert -i vasp",
            "water\n1\n    1SOL  OW  1  0.1 0.2 0.3\n1 1 1\n": "GROMACS",
            "data_image0\n_cell_length_a 10\n": "CIF",
            "CRYST1 10.0 10.0 10.0 90 90 90 P 1\nATOM 1 O MOL 1 0 0 0\n": "PDB",
            "# in.water\nunits metal\nread_data water.data\n": "input script",
            "0 0 0 0.96 0 0\n0 0 0 0.97 0 0\n": "table of numbers",
            "\x89HDF\r\n\x1a\n\0\0": "HDF5.*dpdata",
            "- of UlmASE-Trajectory\0": "ASE trajectory",
            "\x93NUMPY\1\0": "NumPy array",
            "\xfd7zXZ\0": "xz",
        }
        for contents, cause in cases.items():
            with self.subTest(cause):
                self.data.write_bytes(contents.encode("latin-1"))
                self.refuse(f"(?m)atoms.data:1: .*{cause}", MODEL, self.data)

    def test_folders(self):
        system = write_system(self.folder / "all/O1H2", [WATER], [0, 1, 1], [CUBE])
        self.refuse("one set.*folder above", MODEL, system / "set.000")
        shutil.rmtree(system / "set.000")
        np.savetxt(system / "coord.raw", [WATER.ravel()])
        self.refuse(r"\.raw text.*dpdata .* -i deepmd/raw", MODEL, system)

    def test_models(self):
        cases = {
            "model.pth": (b"PK\3\4\0\0\x08\x08\\q", "PyTorch"),
            "model.dp": (b"\x89HDF\r\n\x1a\n\0", "HDF5"),
            "graph.pb": (b"\n\x36\n\x0ft_mesh\x12\x0bPlaceholder", "TensorFlow"),
            "model.json": (b'{"base_code":{"magic":"pir"}}', "Paddle"),
            "input.json": (
                b'{"model": {"descriptor": {}, "fitting_net": {}}}',
                "settings for a training",
            ),
        }
        for name, (contents, cause) in cases.items():
            with self.subTest(name):
                (self.folder / name).write_bytes(contents)
                self.refuse(f"{name}: .*{cause}.*dp convert-backend", name, self.data)

    def test_arguments_in_the_wrong_order(self):
        self.refuse("is a LAMMPS data file, not a model", self.water(), MODEL)
        self.data.write_text(model_file.dumps(se_e2_a()))
        self.refuse("is a DeePMD model", MODEL, self.data)


if __name__ == "__main__":
    unittest.main()
