"""Usage: write_stubs.py PACKAGE_FOLDER [LIBRARY...]

Writes the type stubs of the compiled module that is in the folder, after loading the libraries.
"""

import ctypes
import importlib
import os
import re
import sys
from pathlib import Path

from nanobind.stubgen import StubGen

# An array's == returns an array and it has no hash, unlike an object.
PREAMBLE = """# mypy: disable-error-code="override, misc, assignment"
"""


GENERIC = {"Callable": "Callable[..., object]", "tuple": "tuple[int, ...]"}
# From 3.12 on, Python itself adds these to a class that has the buffer protocol.
BUFFER_METHODS = {
    "_buffer__(self, flags, /)": "_buffer__(self, flags: int, /) -> memoryview",
    "_buffer__(self, buffer, /)": "_buffer__(self, buffer: memoryview, /) -> None",
}


def main(package: Path, libraries: list[str]) -> None:
    for library in libraries:
        ctypes.CDLL(library)
    os.environ["XP_PYTHON_SIGNATURES_ONLY"] = "1"
    sys.path.insert(0, str(package.parent))
    (package / "_core").mkdir(exist_ok=True)
    for name, file in (("_core", "__init__"), ("_core._linalg", "_linalg"), ("_core._fft", "_fft")):
        generator = StubGen(importlib.import_module(f"xp_kokkos.{name}"), include_private=True)
        generator.put(generator.module)
        text = re.sub(r"(device: (\w+\.)*Device)\b", r"\1 | str", generator.get())
        text = re.sub(r"(graph: SparsePlan)\b", r"\1 | NeighbourGraph", text)
        text = re.sub(r"([( ]\*[a-z]+)([,)])", r"\1: object\2", text)
        text = re.sub(r"(?<=[:>] )(Callable|tuple)(?=[,:)])", lambda found: GENERIC[found[1]], text)
        for bare, typed in BUFFER_METHODS.items():
            text = text.replace(bare, typed)
        (package / "_core" / f"{file}.pyi").write_text(PREAMBLE + text + "\n__version__: str\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
