"""The history and the baseline on disk."""

import fcntl
import json
import math
import os
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from xp_perf.benchmarks import PerfError, Setup, current_commit

FORMAT_VERSION = 1

Ratios = dict[str, dict[str, float]]
"""For each `WORKLOAD/IMPLEMENTATION` of xp, its time over each reference's."""


@dataclass(frozen=True)
class Baseline:
    setup: Setup
    commit: str
    ratios: Ratios


def new_record(setup: Setup, **fields: object) -> dict[str, object]:
    return {
        "format_version": FORMAT_VERSION,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "commit": current_commit(),
        **asdict(setup),
        **fields,
    }


def parse_record(text: bytes) -> dict[str, Any]:
    """Raises ValueError with a phrase that completes "the record ..."."""
    try:
        record = json.loads(text)
    except ValueError:
        raise ValueError("is damaged (not JSON)") from None
    if not isinstance(record, dict) or not isinstance(record.get("format_version"), int):
        raise ValueError("is damaged (no format_version)")
    if record["format_version"] > FORMAT_VERSION:
        raise ValueError(
            f"has format version {record['format_version']}, and this xp reads up to "
            f"{FORMAT_VERSION}"
        )
    return record


def append_history(path: Path, record: dict[str, object]) -> list[str]:
    """Adds one line and changes no other. Returns a warning for each line that is unreadable."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as history:
        fcntl.flock(history, fcntl.LOCK_EX)
        history.seek(0)
        earlier = history.read()
        # A run that was killed in mid-line must not damage this one too.
        separator = b"\n" if earlier and not earlier.endswith(b"\n") else b""
        history.write(separator + json.dumps(record).encode() + b"\n")
        history.flush()
        os.fsync(history.fileno())

    warnings = []
    for number, line in enumerate(earlier.splitlines(), start=1):
        try:
            parse_record(line)
        except ValueError as error:
            warnings.append(f"{path}: line {number} {error}; it is kept as it is")
    return warnings


def write_baseline(path: Path, setup: Setup, ratios: Ratios) -> None:
    """Replaces the file in one step, so an interrupted write leaves the old baseline whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.write_text(json.dumps(new_record(setup, ratios=ratios), indent=2) + "\n")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def checked_ratio(value: float) -> float:
    if not (math.isfinite(value) and value > 0):
        raise ValueError(f"is damaged (a ratio of {value})")
    return value


def read_baseline(path: Path) -> Baseline | None:
    if not path.exists():
        return None
    try:
        record = parse_record(path.read_bytes())
        ratios = {
            name: {reference: checked_ratio(ratio) for reference, ratio in by_reference.items()}
            for name, by_reference in record["ratios"].items()
        }
        setup = Setup(record["machine"], record["backend"], record["threads"])
        return Baseline(setup, record["commit"], ratios)
    except ValueError as error:
        raise PerfError(f"the baseline {path} {error}") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise PerfError(f"the baseline {path} is damaged ({error!r})") from error
