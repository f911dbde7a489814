"""Runs the benchmarks for CTest, keeps their history, and compares them with a baseline."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from xp_perf.benchmarks import PerfError, Rows, Run, only, run_benchmarks
from xp_perf.records import append_history, new_record, read_baseline, write_baseline
from xp_perf.regression import find_regressions, median_ratios, xp_ratios

PASSED, FAILED, SKIPPED = 0, 1, 77
BASELINE_RUNS = 3
SLOWDOWN_VARIABLE = "XP_BENCHMARK_SLOWDOWN"
HOW_TO_RECORD = "To record a baseline: cmake --build BUILD_FOLDER --target xp_perf_baseline"

Runner = Callable[[Sequence[str]], Run]


@dataclass(frozen=True)
class Settings:
    history: Path
    baseline: Path
    margin: float
    arguments: Sequence[str] = ()


def measurements(rows: Rows) -> Iterator[tuple[str, float]]:
    for workload, row in rows.items():
        for implementation, figure in row.items():
            yield f"{workload}/{implementation} ms", figure["seconds"] * 1e3
            if "scratch_bytes" in figure:
                yield f"{workload}/{implementation} scratch MB", figure["scratch_bytes"] / 1e6
    for name, ratios in xp_ratios(rows).items():
        for reference, ratio in ratios.items():
            yield f"{name} over {reference}", ratio


def publish(run: Run, history: Path) -> None:
    for name, value in measurements(run.rows):
        print(
            f'<CTestMeasurement type="numeric/double" name="{name}">{value:.6g}</CTestMeasurement>'
        )
    record = new_record(run.setup, results=run.rows)
    if planted := os.environ.get(SLOWDOWN_VARIABLE):
        record["planted_slowdown"] = planted
    for warning in append_history(history, record):
        print(f"warning: {warning}")
    print(f"Appended this run to {history}")


def record_baseline(runner: Runner, settings: Settings) -> int:
    if os.environ.get(SLOWDOWN_VARIABLE):
        raise PerfError(f"unset {SLOWDOWN_VARIABLE} to record a baseline")
    runs = []
    for number in range(1, BASELINE_RUNS + 1):
        print(f"Run {number} of {BASELINE_RUNS}", flush=True)
        runs.append(runner(settings.arguments))
    ratios = median_ratios([xp_ratios(run.rows) for run in runs])
    write_baseline(settings.baseline, runs[0].setup, ratios)
    print(f"Recorded {settings.baseline} for {runs[0].setup}")
    return PASSED


def track(runner: Runner, settings: Settings) -> int:
    # Without this word CTest keeps only the first kilobyte of a passing test's output.
    print("CTEST_FULL_OUTPUT", flush=True)
    run = runner(settings.arguments)
    publish(run, settings.history)

    baseline = read_baseline(settings.baseline)
    if baseline is None:
        print(f"There is no baseline at {settings.baseline}, so nothing was compared.")
        print(HOW_TO_RECORD)
        return PASSED
    if baseline.setup != run.setup:
        print(f"Not compared: the baseline is from {baseline.setup}, this run from {run.setup}.")
        print(f"{HOW_TO_RECORD}. To keep both, set XP_PERF_BASELINE to another path first.")
        return SKIPPED
    if unknown := sorted(xp_ratios(run.rows).keys() - baseline.ratios.keys()):
        print(f"Not in the baseline, so not compared: {', '.join(unknown)}")

    def remeasure(workloads: list[str]) -> Rows:
        print(f"Measuring again: {', '.join(workloads)}", flush=True)
        return runner(only(workloads)).rows

    regressions = find_regressions(run.rows, baseline.ratios, settings.margin, remeasure)
    for name, factor in regressions.items():
        print(f"REGRESSION: {name} takes {factor:.2f} times as long as at {baseline.commit}")
    if not regressions:
        print(f"No regression beyond {settings.margin:.0%} since {baseline.commit}.")
    return FAILED if regressions else PASSED


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--executable", type=Path, required=True)
    parser.add_argument("--history", type=Path, required=True)
    parser.add_argument("--baseline", type=Path, required=True)
    parser.add_argument("--margin", type=float, required=True, help="noise, as a fraction")
    parser.add_argument("--cliffs", action="store_true", help="include the cliff shapes")
    parser.add_argument("--record", action="store_true", help="record the baseline instead")
    options = parser.parse_args()
    if not options.margin >= 0:
        parser.error(f"--margin is {options.margin}, and must be 0 or more")

    environment = dict(os.environ)
    if "OMP_PROC_BIND" not in environment:
        environment |= {"OMP_PROC_BIND": "spread", "OMP_PLACES": "threads"}
    arguments = ["--cliffs"] if options.cliffs else []
    settings = Settings(options.history, options.baseline, options.margin, arguments)
    action = record_baseline if options.record else track
    try:
        return action(
            lambda chosen: run_benchmarks(options.executable, chosen, environment), settings
        )
    except (PerfError, OSError) as error:
        print(f"error: {error}")
        return FAILED


if __name__ == "__main__":
    sys.exit(main())
