"""Starts the program xp_potential, which a wheel carries inside the package.

This module stands beside the package, because importing that would start Kokkos, and the program
would inherit the processors that it binds this thread to.
"""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).parent / "xp_kokkos" / "bin" / "xp_potential"
    if not program.exists():
        raise SystemExit(
            "xp_potential: this package was built without CLI11, which the program needs"
        )
    # Python ignores these, and a program that it starts would go on ignoring them.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])
