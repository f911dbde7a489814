"""Usage: compile_alone.py BUILD_FOLDER BATCHED_BUILD_FOLDER JOBS

Runs the compiler's front end on each of the project's files in a build's compilation database,
except those that the batched build keeps out of its batches and compiles.
"""

import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tidy_database import is_ours


def compiles(entry: dict[str, str]) -> bool:
    command = f"{entry['command']} -fsyntax-only"
    return subprocess.run(command, shell=True, cwd=entry["directory"]).returncode == 0


def translation_units(batched: Path) -> set[Path]:
    """A target that is not built by default has no object, so its files are still checked."""
    database = batched / "compile_commands.json"
    units: set[Path] = set()
    for entry in json.loads(database.read_text()) if database.exists() else []:
        words = shlex.split(entry["command"])
        if Path(entry["directory"], words[words.index("-o") + 1]).exists():
            units.add(Path(entry["file"]).resolve())
    return units


def main(build: Path, batched: Path, jobs: int) -> str | None:
    entries = json.loads((build / "compile_commands.json").read_text())
    if any(Path(entry["file"]).parent.name == "Unity" for entry in entries):
        return f"{build} still compiles in batches"
    built_alone = translation_units(batched)
    sources = ((entry, Path(entry["file"]).resolve()) for entry in entries)
    ours = [entry for entry, source in sources if is_ours(source) and source not in built_alone]
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = zip(ours, pool.map(compiles, ours), strict=True)
        failed = [entry["file"] for entry, passed in outcomes if not passed]
    print(f"{len(ours) - len(failed)} of {len(ours)} remaining files compile alone")
    return "these do not:\n" + "\n".join(failed) if failed else None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])))
