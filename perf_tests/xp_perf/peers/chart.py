"""The comparison as an SVG bar chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from xml.sax.saxutils import escape

from xp_perf.peers.comparison import Comparison

WIDTH, PLOT_LEFT, PLOT_RIGHT, PLOT_TOP, BOTTOM_MARGIN = 780, 230, 660, 84, 34
ROW_HEIGHT, BAR_HEIGHT = 34, 12
PEER_COLOUR, TEXTBOOK_COLOUR, INK, GRID = "#0969da", "#bf8700", "#1f2328", "#d8dee4"


@dataclass(frozen=True)
class LogAxis:
    """Bars start from 1x, so a loss points left and is as long as the same gain."""

    lowest_power: int
    highest_power: int

    def position(self, speedup: float) -> float:
        span = self.highest_power - self.lowest_power
        fraction = (math.log2(speedup) - self.lowest_power) / span
        return PLOT_LEFT + fraction * (PLOT_RIGHT - PLOT_LEFT)


def text(x: float, y: float, content: str, anchor: str = "start", size: int = 12) -> str:
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}">'
        f"{escape(content)}</text>"
    )


def rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def bar(axis: LogAxis, y: float, speedup: float, colour: str, rival: str = "") -> list[str]:
    left, right = sorted((axis.position(1), axis.position(speedup)))
    label = f"{speedup:.{2 if speedup < 1 else 1}f}x {rival}".strip()
    return [
        rectangle(left, y, max(right - left, 1), BAR_HEIGHT, colour),
        text(right + 5, y + BAR_HEIGHT - 2, label, size=11),
    ]


def heading(caption: str) -> list[str]:
    parts = [text(16, 26, "How many times faster xp is", size=16), text(16, 46, caption)]
    legend = (
        (PLOT_LEFT, PEER_COLOUR, "than the fastest Python peer"),
        (PLOT_LEFT + 220, TEXTBOOK_COLOUR, "than textbook Kokkos"),
    )
    for x, colour, label in legend:
        parts += [rectangle(x, 60, BAR_HEIGHT, BAR_HEIGHT, colour), text(x + 18, 70, label)]
    return parts


def draw_chart(rows: Sequence[Comparison], caption: str) -> str:
    speedups = [
        value for row in rows for value in (row.peer_speedup, row.textbook_speedup) if value
    ]
    axis = LogAxis(
        math.floor(math.log2(min(1, *speedups))), math.ceil(math.log2(max(2, *speedups)))
    )
    plot_height = ROW_HEIGHT * len(rows)
    height = PLOT_TOP + plot_height + BOTTOM_MARGIN

    parts = [rectangle(0, 0, WIDTH, height, "#ffffff"), *heading(caption)]
    for power in range(axis.lowest_power, axis.highest_power + 1):
        x = axis.position(2.0**power)
        parts.append(rectangle(x, PLOT_TOP, 1, plot_height, GRID if power else INK))
        parts.append(
            text(
                x,
                PLOT_TOP + plot_height + 18,
                f"{2**power}x" if power >= 0 else f"1/{2**-power}",
                "middle",
            )
        )
    for number, row in enumerate(rows):
        top = PLOT_TOP + number * ROW_HEIGHT + 4
        parts.append(text(PLOT_LEFT - 10, top + BAR_HEIGHT + 4, row.name, "end"))
        parts += bar(axis, top, row.peer_speedup, PEER_COLOUR, row.fastest_peer)
        if row.textbook_speedup:
            parts += bar(axis, top + BAR_HEIGHT + 1, row.textbook_speedup, TEXTBOOK_COLOUR)

    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        f'role="img" font-family="sans-serif" fill="{INK}">'
    )
    return "\n".join([opening, "<title>xp's speed-up on each workload</title>", *parts, "</svg>\n"])
