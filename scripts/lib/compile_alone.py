"""Usage: compile_alone.py BUILD_FOLDER JOBS

Runs the compiler's front end on each of the project's files in a build's compilation database.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tidy_database import is_ours


def compiles(entry: dict[str, str]) -> bool:
    command = f"{entry['command']} -fsyntax-only"
    return subprocess.run(command, shell=True, cwd=entry["directory"]).returncode == 0


def main(build: Path, jobs: int) -> str | None:
    entries = json.loads((build / "compile_commands.json").read_text())
    if any(Path(entry["file"]).parent.name == "Unity" for entry in entries):
        return f"{build} still compiles in batches"
    ours = [entry for entry in entries if is_ours(Path(entry["file"]).resolve())]
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = zip(ours, pool.map(compiles, ours), strict=True)
        failed = [entry["file"] for entry, passed in outcomes if not passed]
    print(f"{len(ours) - len(failed)} of {len(ours)} files compile alone")
    return "these do not:\n" + "\n".join(failed) if failed else None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2])))
