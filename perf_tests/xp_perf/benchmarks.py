"""Runs xp_benchmarks and reads its figures."""

import json
import os
import platform
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SECONDS_PER_UNIT = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}

Figure = dict[str, float]
"""`seconds`, and the benchmark's counters."""
Row = dict[str, Figure]
"""A workload's figures, by implementation."""
Rows = dict[str, Row]


class PerfError(Exception):
    """A failure to report without a traceback."""


@dataclass(frozen=True)
class Setup:
    """What two runs must share to be comparable."""

    machine: str
    backend: str
    threads: int

    def __str__(self) -> str:
        return f"{self.machine}, {self.backend}, {self.threads} threads"


@dataclass(frozen=True)
class Run:
    setup: Setup
    rows: Rows


def processor_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def machine_name() -> str:
    return os.environ.get("XP_PERF_MACHINE") or f"{platform.node()} ({processor_name()})"


def current_commit() -> str:
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
    return result.stdout.strip()


def textbook_seconds(row: Row) -> float | None:
    """The fastest textbook variant, if the workload has any."""
    times = (figure["seconds"] for name, figure in row.items() if name.startswith("textbook"))
    return min(times, default=None)


def reference_ratios(row: Row, implementation: str) -> dict[str, float]:
    """An implementation's time over the floor's and the textbook's, in the same run."""
    references = {"floor": row.get("floor", {}).get("seconds"), "textbook": textbook_seconds(row)}
    seconds = row[implementation]["seconds"]
    return {name: seconds / reference for name, reference in references.items() if reference}


def parse_report(report: Mapping[str, Any]) -> Run:
    """Reads Google Benchmark's JSON, and raises if any result was wrong."""
    rows: Rows = {}
    faults = []
    for result in report["benchmarks"]:
        workload, implementation = result["name"].split("/")[:2]
        if result.get("error_occurred"):
            faults.append(f"{workload}/{implementation}: {result['error_message']}")
            continue
        figure = {"seconds": result["real_time"] * SECONDS_PER_UNIT[result["time_unit"]]}
        for counter in ("spread_percent", "scratch_bytes", "input_bytes"):
            if counter in result:
                figure[counter] = result[counter]
        rows.setdefault(workload, {})[implementation] = figure
    if faults:
        raise PerfError("\n".join(["a benchmark failed:", *faults]))
    context = report["context"]
    return Run(Setup(machine_name(), context["xp_backend"], int(context["xp_threads"])), rows)


def only(workloads: Iterable[str]) -> list[str]:
    """The arguments that select exactly these workloads."""
    return [f"--benchmark_filter=^({'|'.join(workloads)})/"]


def run_benchmarks(
    executable: Path,
    arguments: Sequence[str],
    environment: Mapping[str, str] | None = None,
    quiet: bool = False,
) -> Run:
    with tempfile.TemporaryDirectory(prefix="xp_perf_") as folder:
        report = Path(folder) / "report.json"
        command = [str(executable), f"--benchmark_out={report}", *arguments]
        try:
            result = subprocess.run(command, env=environment, capture_output=quiet, text=True)
        except OSError as error:
            raise PerfError(f"cannot run {executable}: {error.strerror}") from error
        try:
            run = parse_report(json.loads(report.read_text()))
        except (OSError, ValueError):
            run = None
    if run is None or result.returncode != 0:
        raise PerfError(
            f"{executable} ended with status {result.returncode}\n{result.stderr or ''}"
        )
    return run
