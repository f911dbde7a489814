"""The figures as Markdown, and the targets that they miss."""

from collections.abc import Iterator, Mapping

from xp_pretrained.cases import CASES
from xp_pretrained.measure import Measured

Results = Mapping[str, Measured]


def _table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (heading, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(heading), *lines[1:]]) + "\n"


def _milliseconds(seconds: float | None) -> str:
    return "" if seconds is None else f"{1e3 * seconds:,.{0 if seconds >= 0.1 else 1}f}"


def _times(results: Results) -> str:
    heading = ["Model", "Atoms", "xp, ms", "Eager", "Compiled", "Speed-up", "xp / its products"]
    rows = [
        [
            CASES[name].title,
            f"{timing.atoms:,}",
            _milliseconds(timing.xp),
            _milliseconds(timing.peers["eager"]),
            _milliseconds(timing.compiled),
            f"**{timing.speedup:.1f}x**",
            f"{timing.xp / timing.products:.1f}",
        ]
        for name, measured in results.items()
        for timing in measured.timings
    ]
    return _table(heading, rows) if rows else ""


def _errors_and_memory(results: Results) -> str:
    heading = ["Model", "Largest force, eV/A", "Error", "Stress error, eV/A^3"]
    rows = []
    for name, found in results.items():
        errors = [
            f"{found.force_error:.1e} in {CASES[name].checked_in}",
            f"{found.stress_error:.1e}",
        ]
        rows.append([CASES[name].title, f"{found.largest_force:.2g}", *errors])
        if found.memory:
            ours, theirs = found.memory["xp"], found.memory["eager"]
            rows[-1] += [f"{each.bytes_per_atom / 1e3:,.0f}" for each in (ours, theirs)]
            rows[-1].append(f"{ours.peak_bytes / 1e9:.2f} GB for {ours.atoms:,} atoms")
    more = ["xp, kB an atom", "Eager", "xp's process"] if len(rows[0]) > len(heading) else []
    return _table(heading + more, rows)


def misses(results: Results) -> Iterator[str]:
    for name, found in results.items():
        case = CASES[name]
        if not max(found.force_error, found.stress_error) <= case.force_tolerance:
            yield f"{case.title} does not agree to {case.force_tolerance}"
        for timing in found.timings:
            if timing.speedup < case.speedup:
                yield f"{case.title} is under {case.speedup}x at {timing.atoms} atoms"
        if not found.memory:
            continue
        ours, theirs = found.memory["xp"], found.memory["eager"]
        if case.memory_share and ours.bytes_per_atom > case.memory_share * theirs.bytes_per_atom:
            yield f"{case.title} takes over {case.memory_share:.0%} of the peer's memory"
        if case.most_bytes and ours.peak_bytes > case.most_bytes:
            yield f"{case.title} takes over {case.most_bytes / 1e9} GB"


def markdown_report(results: Results) -> str:
    remarks = [remark for found in results.values() for remark in found.remarks]
    remarks += [f"MISSED: {miss}" for miss in misses(results)]
    return "\n".join(filter(None, [_times(results), _errors_and_memory(results), *remarks]))
