"""Usage: check_kernels.py FILE NVCC [FLAG...]

Compiles one file into build/cuda, and checks the ptxas report and the PTX.
"""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import ptx

# The mangled namespace: a bare "xp" would also match Kokkos::Experimental and exp.
CHECKED_FUNCTION = re.compile(r"2xp")
# The kernel of floor_divide and remainder.
MEANT_TO_DIVIDE = "DivideElements"
# A GPU has no divider, and emulating 64 bits takes about a hundred instructions.
SLOW_INSTRUCTION = re.compile(r"\b(div|rem)\.[su]64\b")
# Kokkos's grid-stride loop around a functor counts as one level.
FORBIDDEN_FROM_LOOP_DEPTH = 1

# From this size on, Kokkos before 5.2 stages a closure in constant memory, and the host first waits
# for the kernel that used that memory last. It holds for range and team kernels alike.
CLOSURE_LIMIT_BYTES = 512
KOKKOS_LAUNCH = re.compile(r"cuda_parallel_launch_(local|constant|global)_memory")

FUNCTION_PROPERTIES = re.compile(
    r"Function properties for (\S+)\s+(\d+) bytes stack frame, "
    r"(\d+) bytes spill stores, (\d+) bytes spill loads"
)


@dataclass(frozen=True)
class Frame:
    function: str
    stack_bytes: int
    spill_bytes: int


def frames(report: str) -> list[Frame]:
    return [
        Frame(name, int(stack), int(stores) + int(loads))
        for name, stack, stores, loads in FUNCTION_PROPERTIES.findall(report)
    ]


def summary(report: str) -> str:
    kernels = report.count("Compiling entry function")
    registers = max(map(int, re.findall(r"Used (\d+) registers", report)), default=0)
    spills = sum(frame.spill_bytes for frame in frames(report))
    stack = max((frame.stack_bytes for frame in frames(report)), default=0)
    return f"{kernels} kernels, most registers {registers}, spills {spills} B, stack {stack} B"


def demangle(name: str) -> str:
    return subprocess.check_output(["c++filt", name], text=True).strip()


def spill_faults(report: str) -> list[str]:
    return [
        f"{frame.spill_bytes} bytes of spills in {demangle(frame.function)}"
        for frame in frames(report)
        if frame.spill_bytes
    ]


def division_faults(module: str) -> list[str]:
    faults = []
    for name, statements in ptx.functions(module):
        slow = [at for at, text in enumerate(statements) if SLOW_INSTRUCTION.search(text)]
        if not slow or not CHECKED_FUNCTION.search(name) or MEANT_TO_DIVIDE in name:
            continue
        depth = ptx.loop_depths(statements)
        depths = [depth[at] for at in slow if depth[at] >= FORBIDDEN_FROM_LOOP_DEPTH]
        if depths:
            faults.append(
                f"{len(depths)} 64-bit div/rem, loop depths {depths}, in {demangle(name)}"
            )
    return faults


def closure_faults(module: str) -> list[str]:
    faults = []
    for name, size in ptx.parameter_bytes(module).items():
        launch = KOKKOS_LAUNCH.search(name)
        if not launch or not CHECKED_FUNCTION.search(name):
            continue
        if launch[1] != "local":
            faults.append(f"a closure staged in {launch[1]} memory in {demangle(name)}")
        elif size >= CLOSURE_LIMIT_BYTES:
            faults.append(f"a closure of {size} bytes in {demangle(name)}")
    return faults


def largest_closure(module: str) -> int:
    sizes = ptx.parameter_bytes(module)
    return max((sizes[name] for name in sizes if KOKKOS_LAUNCH.search(name)), default=0)


def check(source: Path, nvcc: list[str]) -> tuple[bool, str]:
    """Returns whether the file passes, and the text to show."""
    name = str(source.relative_to(source.anchor).with_suffix(".out"))
    folder = Path("build/cuda", name.removeprefix("build/cuda/"))
    scratch = folder / "intermediate"
    shutil.rmtree(folder, ignore_errors=True)
    scratch.mkdir(parents=True)
    outputs = ["--keep", "--keep-dir", str(scratch), "-o", str(folder / f"{source.stem}.o")]
    result = subprocess.run(
        [*nvcc, *outputs, "-c", str(source)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    (folder / "report.txt").write_text(result.stdout)
    if result.returncode != 0:
        return False, f"{source}: does not compile\n{result.stdout}"

    module = (scratch / f"{source.stem}.ptx").rename(folder / f"{source.stem}.ptx")
    shutil.rmtree(scratch)
    code = module.read_text()
    faults = spill_faults(result.stdout) + division_faults(code) + closure_faults(code)
    headline = f"{source}: {summary(result.stdout)}, largest closure {largest_closure(code)} B"
    return not faults, "\n  ".join([headline, *faults])


if __name__ == "__main__":
    passed, text = check(Path(sys.argv[1]), sys.argv[2:])
    print(text)
    sys.exit(0 if passed else 1)
