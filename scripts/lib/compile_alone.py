"""Usage: compile_alone.py BUILD_FOLDER BATCHED_BUILD_FOLDER JOBS

Runs the compiler's front end on each of the project's files in a build's compilation database,
except those that the batched build has compiled with no file before them.
"""

import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tidy_database import is_ours, sources_in


def compiles(entry: dict[str, str]) -> bool:
    command = f"{entry['command']} -fsyntax-only"
    return subprocess.run(command, shell=True, cwd=entry["directory"]).returncode == 0


def compiled_first(batched: Path) -> set[Path]:
    """A target that is not built by default has no object, so its files are still checked."""
    database = batched / "compile_commands.json"
    first: set[Path] = set()
    for entry in json.loads(database.read_text()) if database.exists() else []:
        words = shlex.split(entry["command"])
        if Path(entry["directory"], words[words.index("-o") + 1]).exists():
            first.update(sources_in(Path(entry["file"]).resolve())[:1])
    return first


def main(build: Path, batched: Path, jobs: int) -> str | None:
    entries = json.loads((build / "compile_commands.json").read_text())
    if any(Path(entry["file"]).parent.name == "Unity" for entry in entries):
        return f"{build} still compiles in batches"
    first = compiled_first(batched)
    sources = ((entry, Path(entry["file"]).resolve()) for entry in entries)
    ours = [entry for entry, source in sources if is_ours(source) and source not in first]
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = zip(ours, pool.map(compiles, ours), strict=True)
        failed = [entry["file"] for entry, passed in outcomes if not passed]
    print(f"{len(ours) - len(failed)} of {len(ours)} remaining files compile alone")
    return "these do not:\n" + "\n".join(failed) if failed else None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])))
