"""What a bake leaves for the user to read: figures and notes in the panel, contacts to edit, marks on the timeline."""

from __future__ import annotations

import json
import time
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import filters
from ...core.motion import Motion, Note
from ...core.roles import both
from ...core.rotation import Array
from ...formats.settings import Exporting
from ...pipeline import GLANCE, Bake
from .. import clock, compat, lists
from ..scene import sources
from . import keys

MOST_MARKS = 60
SLOW_SECONDS = 0.02
"""The keys of a source that take longer than this to read are not read again at every redraw."""

_checksum = ("", 0, 0.0)
"""Of the last such source: its name, the checksum of its keys, and the time until which that is trusted."""


def record(armature: Any, scene: Any, bake: Bake, source: sources.Source, further: Sequence[Note]) -> None:
    """Fill in `armature.ikgat.report` for `bake`."""
    settings, misfit = armature.ikgat, bake.misfit(GLANCE)
    imported = [Note(note.kind, note.text, code=note.code) for note in source.take.notes] if source.take else []
    notes, motion, speed = (*imported, *bake.notes, *further), bake.motion, bake.settings.retargeting.speed

    def stored(seconds: Any) -> Any:
        """From the pipeline's clock to the take's."""
        return seconds * keys.rate(scene) / clock.of_source(settings.source, scene).rate

    settings.report.frames, settings.report.misfit = (
        len(motion),
        np.nanmean(misfit) if np.isfinite(misfit).any() else -1,
    )
    # A join's source is its parts' bakes, whose limbs look exact whatever their error is.
    quality = replace(bake.quality, judged={}) if source.take and source.take.joined else bake.quality
    settings.report.quality, settings.report.signature = str(quality), signature(armature)
    store(settings.report.notes, notes)
    times = motion.start + np.arange(len(motion)) * speed / motion.fps
    settings.report.marks = json.dumps([(name, stored(seconds)) for seconds, name in _marks(notes, times, motion.fps)])
    if not settings.edit_contacts:
        _list_contacts(settings, motion, stored(times))


def signature(armature: Any, recent: bool = False) -> str:
    """It changes with the source, its keys, and any setting of a bake. A `recent` one may lag behind the keys."""
    take, source = armature.ikgat, sources.of(armature)
    timing = [getattr(take.output, name) for name in ("use_range", "start_time", "end_time", "use_start", "start")]
    place = source.take and (source.take.frame_start, source.take.keep_place)
    chosen = source.name, replace(take.settings(), exporting=Exporting()), timing, place
    return f"{zlib.crc32(repr(chosen).encode(errors='replace'), _keys_checksum(source, recent)):x}"


def _keys_checksum(source: sources.Source, recent: bool) -> int:
    global _checksum
    started, total = time.thread_time(), 0
    if recent and _checksum[0] == source.name and time.monotonic() < _checksum[2]:
        return _checksum[1]
    for owner in dict.fromkeys(target.object for target in source.targets.values()):
        for curve in compat.playing(owner.animation_data):
            total = zlib.crc32(keys.read(curve).data, total)
    took = time.thread_time() - started
    _checksum = source.name, total, time.monotonic() + 30 * took * (took > SLOW_SECONDS)
    return total


def summary(report: Any) -> str:
    return f"Baked {report.frames} frames onto '{report.id_data.name}' in {report.seconds:.2f} s: {report.quality}"


def store(collection: Any, notes: Iterable[Note]) -> None:
    distinct = dict.fromkeys((note.kind, note.text, note.code) for note in notes)
    for entry, values in zip(lists.resize(collection, len(distinct)), distinct, strict=True):
        entry.kind, entry.text, entry.code = values


def _list_contacts(settings: Any, motion: Motion, times: Array) -> None:
    spans = [np.stack(filters.runs(motion.contacts.get(foot, np.zeros(0, bool)))) for foot in both("foot")]
    starts, ends = times[np.hstack(spans) - [[0], [1]]]
    lists.resize(settings.contacts, len(starts))
    codes = settings.bl_rna.properties["contacts"].fixed_type.properties["foot"].enum_items
    feet = np.repeat([codes[foot].value for foot in both("foot")], [each.shape[1] for each in spans])
    for name, values in (("foot", feet), ("start_time", starts), ("end_time", ends)):
        settings.contacts.foreach_set(name, np.resize(values, len(settings.contacts)).tolist())
    settings.edit_contacts = False


def _marks(notes: Sequence[Note], times: Array, fps: float) -> list[tuple[float, str]]:
    """The second and a name for the start of each of the longest doubtful stretches within `times`."""
    spans = [(start, end, note.subject) for note in notes for start, end in note.spans if note.subject]
    marks: dict[float, str] = {}
    for start, end, subject in sorted(spans, key=lambda span: span[0] - span[1]):
        if len(marks) < MOST_MARKS and start <= times[-1] and end >= times[0]:
            marks.setdefault(round(max(start, times[0]), 3), f"{subject}, {round((end - start) * fps) + 1} f")
    return list(marks.items())
