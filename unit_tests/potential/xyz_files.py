"""Writes and reads extended XYZ, in the plainest way, and runs xp_potential on it."""

import shlex

import numpy as np
from random_models import se_e2_a

from program import BOX, COORD, TYPES, ProgramTest

SPECIES = np.array(["O", "H"])[TYPES]


def numbers(values):
    return " ".join(map(repr, np.ravel(values).tolist()))


LATTICE = f'Lattice="{numbers(BOX)}"'


def frame(comment=LATTICE, species=SPECIES, columns=(COORD,)):
    rows = np.column_stack(columns)
    lines = [f"{name} {numbers(row)}" for name, row in zip(species, rows, strict=True)]
    return "\n".join([str(len(lines)), comment, *lines, ""])


def read_frames(path):
    """Each frame is one dict, of its keys and its columns."""
    lines, frames = path.read_text().splitlines(), []
    while lines:
        count = int(lines[0])
        found = dict(pair.split("=") for pair in shlex.split(lines[1]))
        words = np.array([line.split() for line in lines[2 : 2 + count]])
        parts = found.pop("Properties").split(":")
        found = {
            key: text if key == "pbc" else np.array(text.split(), float)
            for key, text in found.items()
        }
        for name, kind, width in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            own, words = np.split(words, [int(width)], 1)
            found[name] = own.astype(float if kind == "R" else str)
        frames.append(found)
        lines = lines[2 + count :]
    return frames


class PotentialTest(ProgramTest):
    variable = "XP_POTENTIAL"

    def setUp(self):
        super().setUp()
        self.document = se_e2_a()
        self.potential = self.model(self.document)

    def xyz(self, text, name="atoms.extxyz"):
        path = self.folder / name
        path.write_bytes(text.encode())
        return path

    def succeed(self, *arguments):
        done = self.run_program(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done
