"""Times the benchmarks from Python beside C++, and small calls beside PyTorch and NumPy."""

import importlib
import os
import subprocess
import sys
import timeit
from pathlib import Path

from xp_perf.peers.__main__ import BUILD, Comparer
from xp_perf.peers.targets import TARGET_THREADS
from xp_perf.peers.threads import restrict_to_cores

SMALL_CALLS = (
    "x + x",
    "x * 2.0",
    "lib.exp(x)",
    "lib.sum(x)",
    "x[2:9]",
    "m @ m",
    "lib.reshape(x, (10, 10))",
    "lib.zeros(100)",
)


def small_call_times(library: str) -> list[float]:
    lib = importlib.import_module(library)
    names = {
        "lib": lib,
        "x": lib.ones(100, dtype=lib.float64),
        "m": lib.ones((8, 8), dtype=lib.float64),
    }
    return [
        min(timeit.repeat(call, globals=names, number=5000, repeat=20)) / 5000
        for call in SMALL_CALLS
    ]


def main() -> None:
    executable = BUILD / "perf_tests/xp_benchmarks"
    processors = restrict_to_cores(TARGET_THREADS)
    comparer = Comparer(
        executable, {"xp_kokkos": Path(sys.executable)}, "cpu", TARGET_THREADS, processors, False
    )
    listed = subprocess.run([executable, "--workloads"], capture_output=True, text=True, check=True)
    print("| Workload | C++, ms | Python, ms | Python / C++ |\n|---|---|---|---|")
    for workload, group in map(str.split, listed.stdout.splitlines()):
        if (
            group not in ("main", "array_api")
            or workload.endswith("_tiny")
            or "bincount" in workload
        ):
            continue
        comparer.compare(workload, group)
        row = comparer.rows[workload]
        cxx, python = 1e3 * row.figures["xp"]["seconds"], 1e3 * row.peers["xp_kokkos"].seconds
        print(f"| `{workload}` | {cxx:.3g} | {python:.3g} | {python / cxx:.2f} |", flush=True)

    os.environ["OMP_NUM_THREADS"] = str(TARGET_THREADS)
    times = [small_call_times(library) for library in ("xp_kokkos", "torch", "numpy")]
    print("\n| Call | xp, us | PyTorch, us | NumPy, us |\n|---|---|---|---|")
    for call, *seconds in zip(SMALL_CALLS, *times, strict=True):
        print(f"| `{call}` | {' | '.join(f'{1e6 * each:.2f}' for each in seconds)} |")


if __name__ == "__main__":
    main()
