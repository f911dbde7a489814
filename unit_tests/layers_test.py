"""The lint's check that includes go one way."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / "scripts/lib/check_layers.py"


def faults(name, text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.parent.mkdir(parents=True)
        path.write_text(text)
        done = subprocess.run(
            [sys.executable, SCRIPT, name], cwd=folder, capture_output=True, text=True
        )
    assert (done.returncode != 0) == bool(done.stderr)
    return done.stderr


class Layers(unittest.TestCase):
    def test_includes_may_go_down(self):
        text = (
            '#include "ops/a.hpp"\n#include "core/b.hpp"\n#include "xp/c.hpp"\n#include <hwy/d.h>\n'
        )
        self.assertEqual(faults("src/ops/f.cpp", text), "")
        self.assertEqual(faults("unit_tests/ops/f.cpp", text), "")

    def test_includes_may_not_go_up(self):
        for name, include in [
            ("src/autograd/f.cpp", '"ops/a.hpp"'),
            ("src/autograd/f.cpp", "<primitives/a.hpp>"),
            ("src/kernels/host/f.cpp", '"../../ops/a.hpp"'),
            ("include/xp/f.hpp", '"core/a.hpp"'),
        ]:
            self.assertIn(f"{name}:2: ", faults(name, f"\n#include {include}\n"))

    def test_a_new_folder_needs_a_place(self):
        self.assertIn("src/extra is not a layer", faults("src/extra/f.cpp", ""))


if __name__ == "__main__":
    unittest.main()
