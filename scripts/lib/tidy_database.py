"""Usage: tidy_database.py [FILE...]

Writes build/lint/compile_commands.json with one command for each source of the project, since
clang-tidy repeats its work for every command it finds. Prints the sources, NUL-terminated.
"""

import json
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The GPU-shaped kernels are compiled only by the second.
PRESETS = ("release", "sanitize")


def is_ours(source: Path) -> bool:
    return (
        source.suffix == ".cpp"
        and source.is_relative_to(ROOT)
        and source.relative_to(ROOT).parts[0] not in {"build", ".deps"}
    )


def main(arguments: list[str]) -> None:
    commands: dict[Path, dict[str, str]] = {}
    for preset in PRESETS:
        for entry in json.loads((ROOT / "build" / preset / "compile_commands.json").read_text()):
            source = Path(entry["directory"], entry["file"]).resolve()
            if is_ours(source):
                commands.setdefault(source, entry)

    database = ROOT / "build/lint/compile_commands.json"
    database.parent.mkdir(exist_ok=True)
    database.write_text(json.dumps(list(commands.values()), indent=1))

    for source in [Path(argument).resolve() for argument in arguments] or list(commands):
        if source in commands:
            print(commands[source]["file"], end="\0")
        else:
            print(f"clang-tidy skips {source}: no preset compiles it", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
