"""The times as Markdown tables, with their targets."""

from collections.abc import Iterator, Sequence

from xp_deepmd.settings import TITLES
from xp_deepmd.timing import FORMS, Timing

SPEEDUP_TARGETS = {"sea": 3, "dpa1": 2}
TABLE_TARGETS = {"sea": 4}
MEMORY_TARGETS = {"sea": 1e9}
FLAT = 1.2
"""Time per atom counts as flat if it grows by no more than this."""


def table(*rows: Sequence[str]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"


def comparison_rows(timing: Timing) -> Iterator[list[str]]:
    target = SPEEDUP_TARGETS.get(timing.name)
    for row in timing.rows:
        atoms, seconds = row.double.atoms, row.double.seconds
        cells = [TITLES[timing.name], f"{atoms:,}"]
        cells += [f"{1e6 * run.seconds / atoms:,.0f}" for run in (row.double, row.single)]
        for peer in map(row.peers.get, FORMS):
            cells.append(f"{1e6 * peer / atoms:,.0f} ({peer / seconds:.1f}x)" if peer else "")
        speedup = row.peers["eager"] / seconds
        cells.append(f"{min(row.peers.values()) / seconds:.1f}x")
        targets = [verdict(f"{target}x eager", speedup >= target)] if target else []
        gain = min(row.peers.values()) / row.tables if row.tables else 0
        cells.append(f"{1e6 * row.tables / atoms:,.0f} ({gain:.1f}x)" if row.tables else "")
        if least := TABLE_TARGETS.get(timing.name):
            targets.append(verdict(f"{least}x with tables", gain >= least))
        yield [*cells, "; ".join(targets)]


def scaling_rows(timing: Timing) -> Iterator[list[str]]:
    runs = timing.rows[-1].double, timing.large
    before, after = (run.seconds / run.atoms for run in runs)
    targets = [verdict(f"at most {FLAT}x the time per atom", after <= FLAT * before)]
    if limit := MEMORY_TARGETS.get(timing.name):
        targets.append(verdict(f"{limit / 1e9:g} GB", timing.large.peak_bytes <= limit))
    for run, remark in zip(runs, ("", "; ".join(targets)), strict=True):
        figures = run.atoms, 1e6 * run.seconds / run.atoms, run.peak_bytes / 1e6
        yield [TITLES[timing.name], *(f"{figure:,.0f}" for figure in figures), remark]


def notes(timing: Timing) -> Iterator[str]:
    title = TITLES[timing.name]
    for row in timing.rows:
        if row.block < row.double.atoms:
            yield (
                f"{title} at {row.double.atoms:,} atoms: to fit in memory, DeePMD-kit ran on "
                f"blocks of {row.block} local atoms; its time is the median block's, scaled up."
            )
    for form, reason in timing.unavailable.items():
        yield f"{title} has no {form} form: {reason}."


def markdown_report(timings: Sequence[Timing]) -> str:
    parts = [
        "Microseconds per atom for energy and forces. xp's include its neighbour search, and "
        "DeePMD-kit is given the list. DeePMD-kit runs in float64; in brackets is how many times "
        "faster xp is in float64, and for its tables how many times faster than the fastest form.",
        table(
            [
                "Model",
                "Atoms",
                "xp",
                "xp, float32",
                *FORMS,
                "Over the fastest",
                "xp with tables",
                "Target",
            ],
            *(row for timing in timings for row in comparison_rows(timing)),
        ),
        *(note for timing in timings for note in notes(timing)),
        "xp alone, in float64. Peak memory is the whole process's, reading the model included.",
        table(
            ["Model", "Atoms", "Microseconds per atom", "Peak memory, MB", "Target"],
            *(row for timing in timings for row in scaling_rows(timing)),
        ),
    ]
    return "\n\n".join(parts)
