"""Every public function has its entry in the manual."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[1]
DECLARATIONS = [
    r"^(?:[\w:<>]+&? )+(\w+)\(",
    r"^inline constexpr detail::.* (\w+)\{\};",
    r"^XP_DETAIL_[A-Z]+\((\w+),",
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
    def test_every_public_function_is_in_it(self):
        pages = ("reference.md", "array_api.md", "neighbours.md")
        text = "".join((ROOT / "docs" / page).read_text() for page in pages)
        mentioned = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", text))))
        names = public_functions()
        self.assertLessEqual({"add_at", "zeros", "virial", "layer_norm", "sparse_softmax"}, names)
        self.assertEqual(sorted(names - mentioned), [])


if __name__ == "__main__":
    unittest.main()
