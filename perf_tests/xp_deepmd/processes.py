"""Runs xp_deepmd and DeePMD-kit, one process at a time and on the same threads.

Nothing here imports PyTorch: a child's peak memory starts from its parent's.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xp_perf.benchmarks import PerfError
from xp_perf.peers.threads import environment_for


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Finished:
    output: str
    errors: str
    peak_bytes: int

    def number_after(self, words: str) -> float:
        found = re.search(rf"^{words} (\S+)", self.output, re.M)
        if found is None:
            raise PerfError(f"xp_deepmd did not print '{words}'\n{self.output}")
        return float(found[1])


def run(name: str, command: Sequence[object], environment: dict[str, str]) -> Finished:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(
            list(map(str, command)), env=environment, stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        unit = 1 if sys.platform == "darwin" else 1024
        finished = Finished(output.read(), errors.read(), usage.ru_maxrss * unit)
    if child.returncode != 0:
        raise PerfError(f"{name} ended with status {child.returncode}\n{finished.errors}")
    return finished


@dataclass(frozen=True)
class Runner:
    executable: Path
    folder: Path
    threads: int
    processors: int

    def xp(self, *arguments: object) -> Finished:
        command = [self.executable, *arguments, f"--kokkos-num-threads={self.threads}"]
        return run("xp_deepmd", command, environment_for("xp", self.threads, self.processors))

    def peer(self, job: str, **arguments: object) -> Any:
        """Calls the function `job` of worker.py in a new process."""
        environment = environment_for("PyTorch", self.threads, self.processors) | {
            "DP_INTRA_OP_PARALLELISM_THREADS": str(self.threads),
            "DP_INTER_OP_PARALLELISM_THREADS": "1",
            "DEVICE": "cpu",
        }
        answer = self.folder / "answer.json"
        command = [sys.executable, "-B", "-m", "xp_deepmd.worker", job]
        run("DeePMD-kit", [*command, json.dumps(arguments, default=str), answer], environment)
        return json.loads(answer.read_text())
