"""Gives every runtime the same cores and the same number of threads."""

import os
import sys
from pathlib import Path

from xp_perf.benchmarks import ROOT

THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NPROC")
OPENMP_RUNTIMES = ("xp", "xp_kokkos", "PyTorch", "torch_scatter")
# By default glibc gives large blocks back to the system, and a peer then spends up to half of its
# time on page faults. xp has a pool of its own.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}


def is_second_hardware_thread(processor: int) -> bool:
    siblings = Path(f"/sys/devices/system/cpu/cpu{processor}/topology/thread_siblings_list")
    if not siblings.exists():
        return False
    return int(siblings.read_text().replace("-", ",").split(",")[0]) != processor


def restrict_to_cores(threads: int) -> int:
    """Confines this process and its children, and returns how many processors they have.

    JAX has no thread setting of its own: it sizes its pools from the affinity.
    """
    if sys.platform != "linux":
        print("This system has no affinity mask, so JAX may use every core.", file=sys.stderr)
        return os.cpu_count() or 1
    allowed = sorted(sorted(os.sched_getaffinity(0)), key=is_second_hardware_thread)[:threads]
    os.sched_setaffinity(0, allowed)
    return len(allowed)


def environment_for(runtime: str, threads: int, processors: int) -> dict[str, str]:
    tuning = ("OMP_", "GOMP_", "KMP_", "KOKKOS_NUM_THREADS", "XP_BENCHMARK_SLOWDOWN")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(tuning)}
    environment |= dict.fromkeys(THREAD_VARIABLES, str(threads))
    environment["PYTHONPATH"] = f"{ROOT}/perf_tests{os.pathsep}{ROOT}/build/release/python"
    if not runtime.startswith("xp"):
        environment |= KEEP_FREED_MEMORY
    # Binding pins the main thread to one core, and a pool that is not OpenMP's would inherit that.
    if runtime in OPENMP_RUNTIMES and threads <= processors:
        environment |= {"OMP_PROC_BIND": "spread", "OMP_PLACES": "threads"}
    else:
        environment["OMP_PROC_BIND"] = "false"
    return environment
