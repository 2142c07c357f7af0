"""Plots against time, as SVG. Their size does not grow with the take's length."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from ..core.rotation import Array

WIDTH = 900
LEFT, RIGHT = 66, 880
"""Where time starts and ends, in every plot."""

Spans = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Clock:
    start: float
    fps: float
    frames: int

    @property
    def seconds(self) -> float:
        return max(self.frames - 1, 1) / self.fps

    def x(self, time: float) -> float:
        return LEFT + (RIGHT - LEFT) * min(max((time - self.start) / self.seconds, 0), 1)

    def spans(self, flags: Array) -> Spans:
        """The stretches of time in which `flags` (T,) is set."""
        edges = np.flatnonzero(np.diff(flags.astype(np.int8), prepend=0, append=0))
        return [(first, end) for first, end in (self.start + (edges.reshape(-1, 2) - 0.5) / self.fps).tolist()]


def svg(height: float, parts: Sequence[str]) -> str:
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height:.0f}">{"".join(parts)}</svg>'


def path(strokes: Sequence[Array], style: str, width: float = 1.0) -> str:
    """One line through each (N, 2) array of points. A single point is a dot."""
    lines = ("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in stroke) + "h0" for stroke in strokes if len(stroke))
    return f'<path class="{style}" stroke-width="{width}" d="{"".join(lines)}"/>'


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def curves(clock: Clock, series: Mapping[str, Array], unit: str) -> str:
    """A curve for each style in `series`, whose values span the take evenly. NaN breaks a curve."""
    if not all(np.isfinite(values).any() for values in series.values()):
        return "<p>The take has no points to measure this by.</p>"
    top, bottom = 10, 130
    low = min(0.0, *(float(np.nanmin(values)) for values in series.values()))
    high = max(1.0, *(float(np.nanmax(values)) for values in series.values()))

    def y(values: Array) -> Array:
        return bottom + (top - bottom) * (values - low) / (high - low)

    parts = _time_axis(clock, bottom)
    for level in _ticks(low, high, 4):
        height = float(y(np.array(level)))
        parts += [path([np.array([[LEFT, height], [RIGHT, height]])], "rule")]
        parts += [text(LEFT - 8, height + 4, f"{level:g}{unit}", "end")]
    for style, values in series.items():
        if len(values) > WIDTH:  # Each pixel's least and greatest value, so that no peak is lost.
            starts = np.linspace(0, len(values), WIDTH, endpoint=False).astype(int)
            values = np.stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)], 1).ravel()
        points = np.stack([np.linspace(LEFT, RIGHT, len(values)), y(values)], 1)
        runs = np.split(points, np.flatnonzero(np.isnan(values)))
        parts.append(path([run[np.isfinite(run[:, 1])] for run in runs], style, 1.5))
    return svg(bottom + 24, parts)


def bars(clock: Clock, rows: Sequence[tuple[str, str, Spans]]) -> str:
    """A row of bars for each label, style and list of spans."""
    parts = []
    for row, (label, style, spans) in enumerate(rows):
        height = 14 + 18 * row
        pixels = sorted({(round(clock.x(first)), round(clock.x(end))) for first, end in spans})
        strokes = [np.array([[first - 1, height], [end + 1, height]]) for first, end in pixels]
        parts += [path([np.array([[LEFT, height], [RIGHT, height]])], "rule"), text(LEFT - 8, height + 4, label, "end")]
        parts += [f'<g stroke-linecap="butt">{path(strokes, style, 11)}</g>']
    return svg(18 * len(rows) + 30, parts + _time_axis(clock, 18 * len(rows) + 6)) if rows else ""


def _time_axis(clock: Clock, y: float) -> list[str]:
    return [text(clock.x(time), y + 17, f"{time:g} s") for time in _ticks(clock.start, clock.start + clock.seconds, 10)]


def _ticks(low: float, high: float, most: int) -> list[float]:
    """Round values between `low` and `high`."""
    power = 10 ** np.floor(np.log10((high - low) / most))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= most + 1e-9)
    return (np.arange(np.ceil(low / step), np.floor(high / step + 1e-9) + 1) * step + 0.0).tolist()
