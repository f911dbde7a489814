"""Starts each side in its own environment, on the same cores and threads."""

import json
import select
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from xp_perf.benchmarks import PerfError
from xp_perf.peers.threads import KEEP_FREED_MEMORY, environment_for

from xp_pretrained.cases import Repeat

# A form that takes longer than this to compile is left out.
LONGEST_WAIT = 600


def _last_line(log: IO[str]) -> str:
    log.seek(0)
    return (log.read().strip().splitlines() or ["it printed nothing"])[-1]


@dataclass
class Worker:
    process: "subprocess.Popen[str]"
    log: IO[str]

    def ask(self, kind: str, repeat: Repeat, seconds: float = 0, **more: object) -> Any:
        assert self.process.stdin and self.process.stdout
        request = {"kind": kind, "repeat": repeat, "seconds": seconds, **more}
        self.process.stdin.write(json.dumps(request) + "\n")
        self.process.stdin.flush()
        if not select.select([self.process.stdout], [], [], LONGEST_WAIT)[0]:
            self.process.kill()
            raise PerfError(f"it gave no answer in {LONGEST_WAIT} s")
        answer = self.process.stdout.readline()
        if not answer:
            raise PerfError(f"it ended with status {self.process.wait()}: {_last_line(self.log)}")
        return json.loads(answer)


@dataclass(frozen=True)
class Runner:
    pythons: Mapping[str, Path]
    threads: int
    processors: int

    def _environment(self, package: str) -> dict[str, str]:
        runtime = "xp_kokkos" if package == "xp" else "PyTorch"
        return environment_for(runtime, self.threads, self.processors) | {
            "DP_INTRA_OP_PARALLELISM_THREADS": str(self.threads),
            "DP_INTER_OP_PARALLELISM_THREADS": "1",
            "DEVICE": "cpu",
        }

    def module(self, package: str, *arguments: object) -> str:
        """Runs a module in the package's Python, and returns what it prints."""
        command = [str(self.pythons[package]), "-B", "-m", *map(str, arguments)]
        done = subprocess.run(
            command, env=self._environment(package), capture_output=True, text=True
        )
        if done.returncode != 0:
            raise PerfError(f"{arguments[0]} ended with status {done.returncode}\n{done.stderr}")
        return done.stdout.strip()

    @contextmanager
    def worker(self, package: str, *arguments: object, lean: bool = False) -> Iterator[Worker]:
        """A lean one gives freed memory back, which is slower, but is a peer's least memory."""
        environment = self._environment(package)
        for name in KEEP_FREED_MEMORY if lean else ():
            environment.pop(name, None)
        command = [str(self.pythons[package]), "-B", "-m", "xp_pretrained.worker", "serve", package]
        with (
            tempfile.TemporaryFile("w+") as log,
            subprocess.Popen(
                [*command, *map(str, arguments)],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            ) as process,
        ):
            try:
                yield Worker(process, log)
            finally:
                process.kill()
