"""What a bake leaves for the user to read: figures and notes in the panel, contacts to edit, marks on the timeline."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core import filters
from ...core.motion import Motion, Note
from ...core.roles import both
from ...formats.settings import Exporting
from ...pipeline import GLANCE, Bake
from ..scene import sources
from . import keys

MARK = "IK-GAT? "
"""How the names of the timeline's markers for doubtful frames start."""
CORRECTION = "IK-GAT: "
"""The same for corrections."""
MOST_MARKS = 60


def record(
    armature: bpy.types.Object,
    scene: bpy.types.Scene,
    bake: Bake,
    first: float,
    source: sources.Source,
    further: Sequence[Note],
) -> None:
    """Fill in `armature.ikgat.report` for `bake`, whose motion starts on the frame `first`."""
    settings, misfit = armature.ikgat, bake.misfit(GLANCE)
    imported = (
        [Note(note.kind, note.text, code=note.code) for note in source.take.notes] if source.take is not None else []
    )
    notes = (*imported, *bake.notes, *further)
    settings.report.misfit = np.nanmean(misfit) if np.isfinite(misfit).any() else -1
    settings.report.quality, settings.report.signature = str(bake.quality), signature(armature)
    store(settings.report.notes, notes)
    if not settings.edit_contacts:
        _list_contacts(settings, bake.motion, keys.rate(scene))
    if settings.output.markers:
        _mark(scene, notes, bake.motion, first)
        for correction in (each for each in settings.corrections if not each.mute):
            name = f"{CORRECTION}{correction.kind} {correction.role.replace('_', ' ') * (correction.kind != 'reject')}"
            shift = first - bake.motion.start * bake.motion.fps
            scene.timeline_markers.new(name.strip(), frame=round(correction.first + shift)).select = False


def signature(armature: bpy.types.Object) -> str:
    """It changes with the source and with any setting that a bake goes by."""
    settings = replace(armature.ikgat.settings(), exporting=Exporting())
    return f"{zlib.crc32(repr((sources.of(armature).name, settings)).encode(errors='replace')):x}"


def summary(report: Any) -> str:
    return f"Baked {report.frames} frames onto '{report.id_data.name}' in {report.seconds:.2f} s: {report.quality}"


def store(collection: Any, notes: Iterable[Note]) -> None:
    collection.clear()
    for kind, text, code in dict.fromkeys((note.kind, note.text, note.code) for note in notes):
        entry = collection.add()
        entry.kind, entry.text, entry.code = kind, text, code


def _list_contacts(settings: Any, motion: Motion, rate: float) -> None:
    settings.contacts.clear()
    spans = [np.stack(filters.runs(motion.contacts.get(foot, np.zeros(0, bool)))) for foot in both("foot")]
    starts, ends = np.rint((motion.start + (np.hstack(spans) - [[0], [1]]) / motion.fps) * rate)
    for _ in starts:
        settings.contacts.add()
    codes = settings.bl_rna.properties["contacts"].fixed_type.properties["foot"].enum_items
    feet = np.repeat([codes[foot].value for foot in both("foot")], [each.shape[1] for each in spans])
    for name, values in (("foot", feet), ("start", starts), ("end", ends)):
        settings.contacts.foreach_set(name, values.astype(np.int32))
    settings.edit_contacts = False


def _mark(scene: bpy.types.Scene, notes: Sequence[Note], motion: Motion, first: float) -> None:
    """One marker where each of the longest doubtful stretches starts, in place of the last bake's."""
    for marker in [marker for marker in scene.timeline_markers if marker.name.startswith((MARK, CORRECTION))]:
        scene.timeline_markers.remove(marker)
    spans = [(end - start, start, note) for note in notes for start, end in note.spans if note.subject]
    marks: dict[int, str] = {}
    for length, start, note in sorted(spans, key=lambda span: -span[0]):
        frame = round(first + (start - motion.start) * motion.fps)
        if len(marks) < MOST_MARKS:
            marks.setdefault(frame, f"{MARK}{note.subject}, {round(length * motion.fps) + 1} f")
    for frame, name in marks.items():
        scene.timeline_markers.new(name, frame=frame).select = False
