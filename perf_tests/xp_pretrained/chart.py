"""The speed-ups as a bar chart."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from xp_perf.peers.chart import INK, PEER_COLOUR, TEXTBOOK_COLOUR

from xp_pretrained.cases import CASES
from xp_pretrained.report import Results


def draw_chart(results: Results, caption: str, path: Path) -> None:
    rows = [(CASES[name], timing) for name, found in results.items() for timing in found.timings]
    figure = Figure(figsize=(8.6, 1.3 + 0.42 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for offset, is_eager, colour in ((-0.2, True, TEXTBOOK_COLOUR), (0.2, False, PEER_COLOUR)):
        speedups = {
            place + offset: seconds / timing.xp
            for place, (_, timing) in enumerate(rows)
            if (seconds := timing.peers["eager"] if is_eager else timing.compiled)
        }
        label = "Over its package, eager" if is_eager else "Over its package, compiled"
        bars = axes.barh(list(speedups), list(speedups.values()), 0.38, color=colour, label=label)
        axes.bar_label(bars, fmt="%.1fx", padding=3, fontsize=9)
    axes.set_yticks(range(len(rows)), [f"{case.title}, {row.atoms} atoms" for case, row in rows])
    axes.invert_yaxis()
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(caption, loc="left", fontsize=9)
    figure.suptitle("How many times as fast a PyTorch potential runs on xp", x=0.01, ha="left")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "xp"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
