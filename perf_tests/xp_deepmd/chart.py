"""The times as an SVG bar chart."""

import math
from collections.abc import Sequence

from xp_perf.peers.chart import (
    BAR_HEIGHT,
    BOTTOM_MARGIN,
    GRID,
    INK,
    PEER_COLOUR,
    PLOT_LEFT,
    PLOT_TOP,
    TEXTBOOK_COLOUR,
    WIDTH,
    LogAxis,
    bar,
    rectangle,
    text,
)

from xp_deepmd.settings import TITLES
from xp_deepmd.timing import FORMS, Timing

COLOURS = dict(zip(FORMS, (PEER_COLOUR, TEXTBOOK_COLOUR, "#1a7f37", "#8250df"), strict=True))
TITLE = "How many times faster xp is than DeePMD-kit's PyTorch back end, in float64"
BAR_PITCH, ROW_GAP = BAR_HEIGHT + 1, 12


def heading(caption: str) -> list[str]:
    parts = [text(16, 26, TITLE, size=16), text(16, 46, caption)]
    for number, (form, colour) in enumerate(COLOURS.items()):
        x = PLOT_LEFT + 130 * number
        parts += [rectangle(x, 60, BAR_HEIGHT, BAR_HEIGHT, colour), text(x + 18, 70, form)]
    return parts


def speedups(timings: Sequence[Timing]) -> dict[str, dict[str, float]]:
    rows = {}
    for timing in timings:
        for row in timing.rows:
            label = f"{TITLES[timing.name]}, {row.double.atoms:,} atoms"
            rows[label] = {form: peer / row.double.seconds for form, peer in row.peers.items()}
            if row.tables and "compressed" in row.peers:
                rows[f"{label}, tables"] = {"compressed": row.peers["compressed"] / row.tables}
    return rows


def draw_chart(timings: Sequence[Timing], caption: str) -> str:
    rows = speedups(timings)
    powers = [math.log2(speedup) for row in rows.values() for speedup in row.values()]
    axis = LogAxis(math.floor(min(0, *powers)), math.ceil(max(1, *powers)))

    bars, bottom = [], PLOT_TOP + ROW_GAP // 2
    for label, row in rows.items():
        bars.append(text(PLOT_LEFT - 10, bottom + BAR_PITCH * len(row) / 2 + 4, label, "end"))
        for form, speedup in row.items():
            bars += bar(axis, bottom, speedup, COLOURS[form])
            bottom += BAR_PITCH
        bottom += ROW_GAP

    height = bottom + BOTTOM_MARGIN
    parts = [rectangle(0, 0, WIDTH, height, "#ffffff"), *heading(caption)]
    for power in range(axis.lowest_power, axis.highest_power + 1):
        x = axis.position(2.0**power)
        label = f"{2**power}x" if power >= 0 else f"1/{2**-power}"
        parts.append(rectangle(x, PLOT_TOP, 1, bottom - PLOT_TOP, GRID if power else INK))
        parts.append(text(x, bottom + 18, label, "middle"))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        f'role="img" font-family="sans-serif" fill="{INK}">'
    )
    return "\n".join([opening, f"<title>{TITLE}</title>", *parts, *bars, "</svg>\n"])
