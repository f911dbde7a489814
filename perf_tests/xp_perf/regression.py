"""Decides whether xp has slowed down, from ratios alone."""

from collections.abc import Callable, Sequence
from statistics import median

from xp_perf.benchmarks import Rows, reference_ratios
from xp_perf.records import Ratios

REMEASUREMENTS = 2


def xp_ratios(rows: Rows) -> Ratios:
    return {
        f"{workload}/{implementation}": reference_ratios(row, implementation)
        for workload, row in rows.items()
        for implementation in row
        if implementation.startswith("xp")
    }


def median_ratios(runs: Sequence[Ratios]) -> Ratios:
    return {
        name: {reference: median(run[name][reference] for run in runs) for reference in references}
        for name, references in runs[0].items()
    }


def slowdowns(current: Ratios, baseline: Ratios) -> dict[str, float]:
    """The least that each row's ratios have grown: a lucky reference alone is not a slowdown."""
    result = {}
    for name, ratios in current.items():
        shared = ratios.keys() & baseline.get(name, {}).keys()
        if shared:
            result[name] = min(ratios[key] / baseline[name][key] for key in shared)
    return result


def find_regressions(
    rows: Rows, baseline: Ratios, margin: float, remeasure: Callable[[list[str]], Rows]
) -> dict[str, float]:
    """The rows beyond the margin in every measurement, with the smallest slowdown seen."""
    measured = slowdowns(xp_ratios(rows), baseline)
    suspects = {name: factor for name, factor in measured.items() if factor > 1 + margin}
    for _ in range(REMEASUREMENTS):
        if not suspects:
            break
        workloads = sorted({name.partition("/")[0] for name in suspects})
        measured = slowdowns(xp_ratios(remeasure(workloads)), baseline)
        suspects = {
            name: min(factor, measured[name])
            for name, factor in suspects.items()
            if measured[name] > 1 + margin
        }
    return suspects
