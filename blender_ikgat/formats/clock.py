"""From whatever a file says about time, to seconds that rise."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np

from ..core.motion import Note
from ..core.rotation import Array

USUAL_RATE = 30.0
DAY = 86_400.0
TICK = 1e-7

_UNITS = {
    1.0: "seconds s sec secs second",
    1e-3: "milliseconds ms msec millis",
    1e-6: "microseconds us µs μs usec micros",
    TICK: "ticks",
    1e-9: "nanoseconds ns nsec nanos",
}
SECONDS = {word: seconds for seconds, words in _UNITS.items() for word in words.split()}
_TIME_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d+)(?:[.,:](\d+))?\s*(?:[ap]m|z|utc)?$", re.IGNORECASE)
TIMECODE_RATES = (24, 25, 30, 48, 50, 60)
_TIMECODE = re.compile(r"(\d\d?):(\d\d):(\d\d)([:;])(\d\d)")


@dataclass(frozen=True)
class Timeline:
    rows: Array | slice
    """Which of the source's rows are frames, in order."""
    times: Array
    notes: list[Note] = field(default_factory=list)


def timeline(
    count: int,
    stamps: Array | None = None,
    numbers: Array | None = None,
    rate: float | None = None,
    unit: float | None = None,
    usual: float = USUAL_RATE,
) -> Timeline:
    """The times of `count` rows, from their time stamps in `unit`, else from their frame numbers and the rate."""
    rate = rate if rate and 0.1 <= rate <= 1e5 else None
    if stamps is not None and runs(stamps):
        if unit or not _counts_frames(stamps):
            return _stamped(stamps, numbers, rate, unit)
        numbers = stamps
    notes = []
    if rate is None:
        rate = usual
        notes = [Note("assumed", f"The file gives no frame rate, so {rate:g} fps was assumed.", code="rate")]
    if numbers is None or not runs(numbers):
        return Timeline(slice(None), np.arange(count) / rate, notes)
    rows, numbers, repairs = _rising(numbers)
    if notes:  # With no rate to go by, frames that count in twos or tens are just frames.
        numbers = numbers / np.median(np.diff(numbers))
    return Timeline(rows, (numbers - numbers[0]) / rate, notes + repairs)


def runs(values: Array) -> bool:
    """Whether a column can serve as a clock: most of it is filled in, and it moves."""
    known = values[np.abs(values) < 1e20]
    return len(known) > max(len(values) / 2, 1) and bool(np.ptp(known) > 1e-6)


def parse(text: str) -> float:
    """Seconds from a date and time, or a time of day. NaN if it is neither."""
    try:
        moment = datetime.fromisoformat(text.strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError:
        found = _TIME_OF_DAY.search(text.strip()[-40:])
    if not found:
        return np.nan
    hours, minutes, seconds, fraction = found.groups("0")
    return DAY * bool(found[1]) + int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")


def parse_all(texts: Sequence[str], rate: float | None) -> Array:
    """`parse` for a column, which may be SMPTE timecode. Its rate is where its frames roll over, or else `rate`."""
    codes = [_TIMECODE.fullmatch(text.strip()) for text in texts]
    if sum(map(bool, codes)) <= len(texts) / 2:
        return np.array([parse(text) for text in texts])
    hours, minutes, seconds, frames = np.array(
        [code.group(1, 2, 3, 5) if code else [np.nan] * 4 for code in codes], float
    ).T
    counted = next((count for count in TIMECODE_RATES if count > np.nanmax(frames)), 100)
    counted = round(rate) if rate else counted if np.nanmax(seconds) > np.nanmin(seconds) else max(counted, 30)
    minutes = 60 * hours + minutes
    frames = frames + counted * (60 * minutes + seconds)
    if any(code[4] == ";" for code in codes if code):  # Drop-frame skips numbers in nine minutes of ten.
        return DAY + (frames - counted // 15 * (minutes - minutes // 10)) * 1.001 / counted
    return DAY + frames / (rate or counted)


def _counts_frames(stamps: Array) -> bool:
    known = np.unique(stamps[np.isfinite(stamps)])
    return bool((known == known.round()).all() and np.median(np.diff(known)) == 1 and len(known) > len(stamps) / 2)


def _stamped(stamps: Array, numbers: Array | None, rate: float | None, unit: float | None) -> Timeline:
    if numbers is not None and np.isfinite(numbers).all() and (np.diff(numbers) > 0).all():
        known = np.abs(stamps) < 1e20
        if not known.all():  # The frame numbers tell when a row without a stamp was taken.
            steady = np.ptp(stamps[known]) / np.ptp(numbers[known]) * numbers
            stamps = steady + np.interp(numbers, numbers[known], (stamps - steady)[known])
    rows, stamps, notes = _rising(_unrounded(stamps))
    step = float(np.median(np.diff(stamps)))
    if not unit or not 0.1 < 1 / (step * unit) < 1e4:
        unit = _unit_of(step, rate)
        if unit != 1:
            word = _UNITS[unit].split()[0]
            notes.append(Note("assumed", f"The clock was read in {word}: {1 / (step * unit):.4g} fps.", code="rate"))
    start = stamps[0] * unit
    times = (stamps - stamps[0]) * unit
    if rate:
        even = np.round(times * rate) / rate
        if np.abs(even - times).max() < 0.3 / rate and (np.diff(even) > 0).all():
            times = even
        elif abs(rate * step * unit - 1) > 0.1:
            text = f"The header says {rate:g} fps, but the clock, which was used, says {1 / (step * unit):.4g}."
            notes.append(Note("warning", text, code="rate"))
    # A device's uptime or a date means nothing on a timeline.
    return Timeline(rows, times + (start if unit >= 1e-3 and 0 <= start < 3600 else 0), notes)


def _unit_of(step: float, rate: float | None) -> float:
    """The unit in which `step` is a usual time between frames."""
    if rate:
        return min(_UNITS, key=lambda unit: abs(np.log(step * unit * rate)))
    for unit, slowest in ((1.0, 1.0), (1e-3, 1.0), (1e-6, 8.0), (TICK, 8.0)):
        if 1 / (step * unit) >= slowest:
            return unit
    return 1e-9


def _unrounded(stamps: Array) -> Array:
    """An even clock that was written with too few digits, as it was before."""
    if not (np.abs(stamps) < 1e20).all() or (np.diff(stamps) < 0).any():
        return stamps
    since = stamps - stamps[0]
    index = np.arange(len(stamps))
    digit = next((10.0**-n for n in range(7) if np.abs(since - since.round(n)).max() < 0.05 * 10.0 ** -max(n, 5)), 0.0)
    repeats = np.mean(np.diff(since) == 0)
    rate = index[-1] / since[-1]
    for step in (1 / max(round(rate), 1), 1e3 / max(round(1e3 * rate), 1), np.polyfit(index, since, 1)[0]):
        if np.ptp(since - index * step) < digit * 1.01 and (repeats or digit < step):
            return stamps[0] + index * step
    if repeats > 0.2:
        values, first = np.unique(since, return_index=True)
        return stamps[0] + np.interp(index, [*first, len(since)], [*values, 2 * values[-1] - values[-2]])
    return stamps


def _rising(values: Array) -> tuple[Array | slice, Array, list[Note]]:
    """The rows that have a time of their own, in order, and their times."""
    known = np.flatnonzero(np.abs(values) < 1e20)
    steps = np.diff(values[known])
    if len(known) == len(values) and (steps > 0).all():
        return slice(None), values, []
    back = steps < 0
    if 0 < back.mean() < 0.1:  # The clock restarted, wrapped or glitched, but the rows are in order.
        usual = np.median(steps[steps > 0]) if (steps > 0).any() else 1.0
        near = np.convolve(back, [1, 1, 1])[1:-1] > 0
        values = values.copy()
        values[known[1:]] = values[known[0]] + np.cumsum(np.where(near, usual, steps))
        notes = [
            Note(
                "repaired", f"The clock jumps back {back.sum()} times. The rows were kept in their order.", code="clock"
            )
        ]
    else:
        notes = []
    times, first = np.unique(values[known].round(9), return_index=True)
    if len(times) < len(values):
        notes.append(
            Note("repaired", f"{len(values) - len(times)} rows with no time of their own were left out.", code="clock")
        )
    return known[first], times, notes
