"""The comparison as Markdown."""

from collections.abc import Sequence

from xp_perf.peers.comparison import Comparison
from xp_perf.peers.targets import Target, overall_targets, row_targets

COLUMNS = (
    "Workload",
    "xp, ms",
    "Fastest peer",
    "Peer, ms",
    "Peer / xp",
    "Textbook / xp",
    "xp / floor",
    "Deterministic / xp",
    "Plan / xp",
    "Targets",
)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def verdict(targets: Sequence[Target]) -> str:
    missed = [str(target) for target in targets if not target.met]
    if missed:
        return f"**missed:** {'; '.join(missed)}"
    return "met" if targets else ""


def table_line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def row_line(row: Comparison, targets: Sequence[Target]) -> str:
    ratios = (
        row.peer_speedup,
        row.textbook_speedup,
        row.over_floor,
        row.cost_of("xp_deterministic"),
        row.cost_of("xp_plan"),
    )
    return table_line(
        [
            row.name,
            milliseconds(row.seconds),
            row.fastest_peer,
            milliseconds(row.peers[row.fastest_peer].seconds),
            *("" if ratio is None else f"{ratio:.2f}" for ratio in ratios),
            verdict(targets),
        ]
    )


def markdown_report(rows: Sequence[Comparison], threads: int) -> str:
    lines = [table_line(COLUMNS), table_line(["---"] * len(COLUMNS))]
    lines += [row_line(row, row_targets(row, rows, threads)) for row in rows]
    if means := overall_targets(rows, threads):
        lines += ["", "Geometric means:", ""]
        lines += [f"- {target}: {'met' if target.met else '**missed**'}" for target in means]
    return "\n".join(lines)
