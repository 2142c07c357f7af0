"""What a bake leaves for the user to read: figures and notes in the panel, contacts to edit, marks on the timeline."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np

from ...motion import Motion, Note
from ...pipeline import GLANCE, Bake
from ..scene import sources
from . import keys

MARK = "IK-GAT? "
"""How the names of the timeline's markers for doubtful frames start."""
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
    imported = [Note(note.kind, note.text) for note in source.take.notes] if source.take is not None else []
    notes = (*imported, *bake.notes, *further)
    settings.report.misfit = np.nanmean(misfit) if np.isfinite(misfit).any() else -1
    store(settings.report.notes, notes)
    if not settings.edit_contacts:
        _list_contacts(settings, bake.motion, keys.rate(scene))
    if settings.output.markers:
        _mark(scene, notes, bake.motion, first)


def summary(report: Any) -> str:
    fit = f". Limbs follow their points within {report.misfit:.1f}° on average" if report.misfit >= 0 else ""
    return f"Baked {report.frames} frames in {report.seconds:.2f} s{fit}"


def store(collection: Any, notes: Iterable[Note]) -> None:
    collection.clear()
    for kind, text in dict.fromkeys((note.kind, note.text) for note in notes):
        entry = collection.add()
        entry.kind, entry.text = kind, text


def _list_contacts(settings: Any, motion: Motion, rate: float) -> None:
    settings.contacts.clear()
    for foot, planted in motion.contacts.items():
        edges = np.flatnonzero(np.diff(planted, prepend=False, append=False)).reshape(-1, 2) - (0, 1)
        for start, end in np.rint((motion.start + edges / motion.fps) * rate).astype(int).tolist():
            contact = settings.contacts.add()
            contact.foot, contact.start, contact.end = foot, start, end
    settings.edit_contacts = False


def _mark(scene: bpy.types.Scene, notes: Sequence[Note], motion: Motion, first: float) -> None:
    """One marker where each of the longest doubtful stretches starts, in place of the last bake's."""
    for marker in [marker for marker in scene.timeline_markers if marker.name.startswith(MARK)]:
        scene.timeline_markers.remove(marker)
    spans = sorted(((end - start, start, note.text) for note in notes for start, end in note.spans), reverse=True)
    marks: dict[int, str] = {}
    for length, start, text in spans:
        frame = round(first + (start - motion.start) * motion.fps)
        if len(marks) < MOST_MARKS:
            marks.setdefault(frame, f"{MARK}{round(length * motion.fps) + 1} f: {text}")
    for frame, name in marks.items():
        scene.timeline_markers.new(name, frame=frame).select = False
