"""Line and bar charts, as small SVG files."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

type Curves = Mapping[str, Sequence[tuple[float, float]]]

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"]
WIDTH = 640


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(points: Sequence[tuple[float, float]], colour: str, style: str = "") -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}"{style}/>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height:.0f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{colour}"/>'


def _save(path: Path, title: str, height: int, parts: Sequence[str]) -> None:
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="#222">'
    )
    # The background keeps the text readable on a dark page.
    frame = [head, _box(0, 0, WIDTH, height, "#fff"), _text(10, 20, title)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*frame, *parts, "</svg>\n"]))


def lines(path: Path, title: str, axis: str, ticks: Sequence[float], *groups: Curves) -> None:
    """Shares from 0 to 1 over a logarithmic axis. Groups after the first are dashed."""
    left, right, top, bottom = 45, WIDTH - 170, 40, 280
    points = [point for group in groups for curve in group.values() for point in curve]
    xs = [math.log(x) for x in [*ticks, *(x for x, _ in points)]]
    low = math.floor(10 * min(y for _, y in points))

    def x_at(x: float) -> float:
        return left + 8 + (right - left - 16) * (math.log(x) - min(xs)) / (max(xs) - min(xs))

    def y_at(y: float) -> float:
        return bottom - (bottom - top) * (10 * y - low) / max(10 - low, 1)

    parts = [_text((left + right) / 2, bottom + 38, axis, "middle")]
    parts += [_text(x_at(tick), bottom + 18, f"{tick:g}", "middle") for tick in ticks]
    for tenth in range(low, 11):
        y = y_at(tenth / 10)
        parts.append(_line([(left, y), (right, y)], "#ddd"))
        parts.append(_text(left - 6, y + 4, f"{10 * tenth}", "end"))
    legend = top
    for index, group in enumerate(groups):
        style = ' stroke-width="2"' + (' stroke-dasharray="5 3"' if index else "")
        for colour, (name, curve) in zip(COLOURS, group.items(), strict=False):
            places = [(x_at(x), y_at(y)) for x, y in sorted(curve)]
            parts.append(_line(places, colour, style))
            parts += [_box(x - 2.5, y - 2.5, 5, 5, colour) for x, y in places]
            parts.append(_line([(right + 12, legend), (right + 36, legend)], colour, style))
            parts.append(_text(right + 42, legend + 4, name))
            legend += 20
    _save(path, title, bottom + 50, parts)


def bars(path: Path, title: str, values: Mapping[str, float]) -> None:
    """A bar from zero for each share, which may be negative."""
    left, right, step = 200, WIDTH - 55, 20
    low, high = min(0, *values.values()), max(0, *values.values())
    scale = (right - left) / (high - low or 1)
    zero = left - low * scale
    parts = []
    for row, (name, value) in enumerate(values.items()):
        y, end = 36 + row * step, zero + value * scale
        parts.append(_text(left - 8, y + 11, name, "end"))
        parts.append(_box(min(zero, end), y, abs(end - zero), 14, COLOURS[value < 0]))
        parts.append(_text(max(zero, end) + 6, y + 11, f"{100 * value:.1f}"))
    _save(path, title, 44 + len(values) * step, parts)


def grouped_bars(path: Path, title: str, groups: Mapping[str, Mapping[str, float]]) -> None:
    """A bar from zero for each value. All groups have the same series, in the same order."""
    left, right, step = 140, WIDTH - 45, 15
    scale = (right - left) / max(value for group in groups.values() for value in group.values())
    parts = []
    for index, name in enumerate(next(iter(groups.values()))):
        x = left + 150 * index
        parts += [_box(x, 34, 12, 12, COLOURS[index]), _text(x + 18, 44, name)]
    y = 60
    for name, group in groups.items():
        parts.append(_text(left - 8, y + step * len(group) / 2 + 3, name, "end"))
        for colour, value in zip(COLOURS, group.values(), strict=False):
            parts.append(_box(left, y, value * scale, step - 2, colour))
            parts.append(_text(left + value * scale + 6, y + 11, f"{value:.0f}"))
            y += step
        y += 12
    _save(path, title, y, parts)
