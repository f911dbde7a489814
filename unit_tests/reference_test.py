"""The manual keeps up with the code."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[1]
DECLARATIONS = [
    r"^(?:[\w:<>]+&? )+(\w+)\(",
    r"^inline constexpr detail::.* (\w+)\{\};",
    r"^XP_DETAIL_[A-Z]+\(\s*(\w+),",
]


def public_functions():
    names = set((ROOT / "unit_tests/standard_names.txt").read_text().split())
    for header in (ROOT / "include/xp").glob("*.hpp"):
        text = re.sub(
            r"namespace detail \{.*?\}  // namespace detail", "", header.read_text(), flags=re.S
        )
        for pattern in DECLARATIONS:
            names.update(re.findall(pattern, text, re.M))
    return names


class Reference(unittest.TestCase):
    def test_every_public_function_has_an_entry(self):
        pages = (
            "reference.md",
            "array_api.md",
            "neighbours.md",
            "gradients.md",
            "attention.md",
            "programs.md",
        )
        text = "".join((ROOT / "docs" / page).read_text() for page in pages)
        mentioned = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", text))))
        names = public_functions()
        self.assertLessEqual({"add_at", "zeros", "virial", "layer_norm", "sparse_softmax"}, names)
        self.assertEqual(sorted(names - mentioned), [])

    def test_every_public_function_has_a_gradient_row(self):
        table = (ROOT / "unit_tests/autograd/gradient_test.cpp").read_text()
        exempt = set(re.findall(r"\w+", table.split("No gradient:")[1].split("#include")[0]))
        called = set(re.findall(r"(?:xp::(?:linalg::)?|UNARY\(|SIGNED\(|BINARY\()(\w+)", table))
        self.assertEqual(sorted(public_functions() - called - exempt), [])

    def test_the_primitive_that_is_shown_is_the_real_one(self):
        page = (ROOT / "docs/architecture.md").read_text()
        sources = "".join(path.read_text() for path in ROOT.glob("src/*/*.[ch]pp"))
        blocks = re.findall(r"```cpp\n(.*?)```", page, re.S)
        self.assertEqual([block in sources for block in blocks], [True] * 3)

    def test_the_readme_shows_the_example_that_is_compiled(self):
        example = (ROOT / "examples/first_steps.cpp").read_text()
        shown = example.split("// README begins\n")[1].split("// README ends")[0]
        self.assertIn(shown, (ROOT / "README.md").read_text())

    def test_the_manual_shows_examples_that_are_run(self):
        for source, page, count in (
            ("examples/tutorials/7_programs.cpp", "programs.md", 1),
            ("unit_tests/packaging/consumer/potential.cpp", "potentials.md", 1),
            ("examples/water/train.py", "tutorial.md", 3),
            ("examples/water/dynamics.py", "tutorial.md", 1),
        ):
            pattern = r"Manual begins[^\n]*\n(.*?)\n+(?://|#) Manual ends"
            parts = re.findall(pattern, (ROOT / source).read_text(), re.S)
            self.assertEqual(len(parts), count, source)
            for part in parts:
                self.assertIn(part, (ROOT / "docs" / page).read_text())


if __name__ == "__main__":
    unittest.main()
