"""Usage: device_report.py BUILD_FOLDER KOKKOS_DIR FINGERPRINT STAGE...

Prints the report of scripts/device-check from the files that its stages left. It is meant for a
public bug report, so it is short, and it names neither the user nor the machine.
"""

import contextlib
import getpass
import json
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
MOST_DETAILS = 8
WIDEST_DETAIL = 160
TELLING_LINE = re.compile(
    r"\berror\b ?[:#]|CMake Error|undefined reference|^\[  FAILED  \] \w+[./]|^(FAIL|ERROR): "
    r"|^========= (Invalid|Error|Race|Barrier|Uninit)|what\(\):|^scripts/peers: |^xp_device_probe: "
)


def read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def first_match(pattern: str, *paths: Path) -> str:
    found = re.search(pattern, "\n".join(map(read, paths)), re.MULTILINE | re.IGNORECASE)
    return found[1] if found else ""


@dataclass(frozen=True)
class Stage:
    name: str
    folder: Path

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.name}.{suffix}"

    @property
    def log(self) -> list[str]:
        """Without the number that ctest puts before each line of a test."""
        lines = (
            re.sub(r"^\d+: ", "", line).strip() for line in read(self.file("log")).splitlines()
        )
        return [line for line in lines if line]

    def test_cases(self) -> dict[str, str]:
        """Maps each test of the stage's JUnit file to passed, failed or skipped."""
        try:
            cases = ElementTree.parse(self.file("xml")).iter("testcase")
        except (OSError, ElementTree.ParseError):
            return {}
        verdicts = {"failure": "failed", "error": "failed", "skipped": "skipped"}
        return {
            f"{case.get('classname')}::{case.get('name')}": next(
                (verdicts[child.tag] for child in case if child.tag in verdicts), "passed"
            )
            for case in cases
        }


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def counts(passed: int, failed: int, skipped: int, unit: str = "test") -> str:
    others = [f"{n} {word}" for n, word in ((failed, "failed"), (skipped, "skipped")) if n]
    return ", ".join([f"{counted(passed, unit)} passed", *others]) if passed or others else ""


def total(pattern: str, lines: Iterable[str]) -> int:
    return sum(int(found[1]) for line in lines if (found := re.match(pattern, line)))


def junit_summary(stage: Stage, unit: str = "test") -> str:
    verdicts = list(stage.test_cases().values())
    return counts(
        verdicts.count("passed"), verdicts.count("failed"), verdicts.count("skipped"), unit
    )


def suites_summary(stage: Stage) -> str:
    return junit_summary(stage, "suite")


def gtest_summary(stage: Stage) -> str:
    log = stage.log
    failed = {found[1] for line in log if (found := re.match(r"\[  FAILED  \] (\w+[./]\S+)", line))}
    skipped = total(r"\[  SKIPPED \] (\d+) test", log)
    return counts(total(r"\[  PASSED  \] (\d+) test", log), len(failed), skipped)


def unittest_summary(stage: Stage) -> str:
    ran = total(r"Ran (\d+) tests? in", stage.log)
    return f"{suites_summary(stage)} ({counted(ran, 'test')})" if ran else suites_summary(stage)


def sanitizer_summary(stage: Stage) -> str:
    text = "\n".join(stage.log)
    runs = re.findall(r"^compute-sanitizer (\w+)$(?s:.*?)SUMMARY: (.*)", text, re.MULTILINE)
    return "; ".join(f"{tool}: {outcome}" for tool, outcome in runs)


def bandwidth_summary(stage: Stage) -> str:
    return ", ".join(line.replace(": ", " ") for line in stage.log if line.endswith("GB/s"))


def benchmark_summary(stage: Stage) -> str:
    try:
        record = json.loads(read(stage.file("json")))
    except ValueError:
        return ""
    ratios = sorted(
        (row["peers"]["PyTorch"]["seconds"] / row["figures"]["xp"]["seconds"], row["name"])
        for row in record["results"]
    )
    behind = [f"{name} {ratio:.2f}" for ratio, name in ratios if ratio < 1]
    summary = (
        f"PyTorch {record['peer_versions']['PyTorch']} takes "
        f"{geometric_mean(ratio for ratio, _ in ratios):.2f} of xp's time "
        f"(geometric mean of {len(ratios)}); xp is behind in {len(behind)}"
    )
    return f"{summary}: {', '.join(behind[:MOST_DETAILS])}" if behind else summary


SUMMARIES: dict[str, Callable[[Stage], str]] = {
    "unit": gtest_summary,
    "numpy": unittest_summary,
    "deepmd": unittest_summary,
    "programs": suites_summary,
    "python": junit_summary,
    "sanitizer": sanitizer_summary,
    "bandwidth": bandwidth_summary,
    "benchmarks": benchmark_summary,
}


def failure_details(stage: Stage) -> list[str]:
    tests = [name.split("::")[-1] for name, word in stage.test_cases().items() if word == "failed"]
    telling = [re.sub(r" \(\d+ ms\)$", "", line) for line in stage.log if TELLING_LINE.search(line)]
    lines = list(dict.fromkeys([*(f"failed: {name}" for name in tests), *telling]))
    lines = lines or stage.log[-3:]
    if len(lines) > MOST_DETAILS:
        lines[MOST_DETAILS:] = [f"and {len(lines) - MOST_DETAILS} more"]
    return [*(private(line)[:WIDEST_DETAIL] for line in lines), f"see {stage.file('log')}"]


def stage_lines(stage: Stage, fingerprint: str) -> list[str]:
    fields = read(stage.file("result")).split()
    if len(fields) < 3 or fields[2] not in ("this-run", fingerprint):
        return [f"{stage.name:13}not run"]
    verdict, seconds = fields[:2]
    if verdict == "skipped":
        return [f"{stage.name:13}skipped: {''.join(stage.log[-1:])}"]
    summary = SUMMARIES[stage.name](stage) if stage.name in SUMMARIES else ""
    details = failure_details(stage) if verdict == "FAILED" else []
    headline = f"{stage.name:13}{verdict:7}{seconds:>5} s  {summary}".rstrip()
    return [headline, *(f"    {line}" for line in details)]


def private(text: str) -> str:
    text = text.replace(f"{ROOT}/", "")
    if Path.home() != Path("/"):
        text = text.replace(f"{Path.home()}/", "~/")
    # Clusters keep software in folders such as /scratch/NAME. A container's user may have no name.
    with contextlib.suppress(KeyError, OSError):
        text = text.replace(f"/{getpass.getuser()}/", "/USER/")
    return text


def commit() -> str:
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
    try:
        return subprocess.check_output(command, cwd=ROOT, text=True, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return ""


def setup(build: Path, kokkos: Path) -> dict[str, str]:
    def setting(name: str, *paths: Path) -> str:
        return first_match(rf'^set\({name} "?([^")]*)', *paths).replace(";", " ")

    common = kokkos / "KokkosConfigCommon.cmake"
    compilers = sorted(build.glob("CMakeFiles/*/CMakeCXXCompiler.cmake"))[-1:]
    compiler = [
        setting(f"CMAKE_CXX_COMPILER{part}", *compilers) for part in ("", "_ID", "_VERSION")
    ]
    # CMake sees only the host compiler behind nvcc_wrapper.
    if setting("Kokkos_CXX_COMPILER_ID", common) == "NVIDIA":
        compiler.append(f"(Kokkos by nvcc {setting('Kokkos_CXX_COMPILER_VERSION', common)})")
    version = first_match(r"^project\(xp VERSION (\S+)", ROOT / "CMakeLists.txt")
    return {
        "xp": f"{version} {commit().strip()}",
        "system": f"{first_match(r'^PRETTY_NAME=.(.*).$', Path('/etc/os-release'))} "
        f"{platform.machine()}",
        "Kokkos": f"{setting('PACKAGE_VERSION', kokkos / 'KokkosConfigVersion.cmake')} "
        f"{setting('Kokkos_DEVICES', common)} {setting('Kokkos_ARCH', common)}",
        "compiler": " ".join([Path(compiler[0]).name, *compiler[1:]]),
        "device": first_match(r"^device: (.*)", build / "check/device.log"),
        "is a GPU": first_match(r"^GPU: (.*)", build / "check/device.log"),
    }


def main(build: Path, kokkos: Path, fingerprint: str, stages: list[str]) -> None:
    lines = [f"{name:13}{text.strip() or 'unknown'}" for name, text in setup(build, kokkos).items()]
    lines.append("")
    for name in stages:
        lines += stage_lines(Stage(name, build / "check"), fingerprint)
    print(private("\n".join(lines)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], sys.argv[4:])
