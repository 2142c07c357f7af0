"""Choose whose points to use and which is which, and refuse what makes no body."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.errors import SourceError, UnmappedError
from ..core.motion import Note, Points
from ..core.roles import LANDMARKS, LIMB_JOINTS, SIDES, both
from ..core.tracks import sample, seen
from . import hands, layouts, matching, skeletons
from .names import parse
from .settings import Reading

DEVICES = (("head", *both("wrist")), ("head", "pelvis"), ("head", "chest"))
"""A take is of VR trackers if one of these sets has orientations."""
FREE_FORM = ("named joints", "mapped by hand", "skin markers")
"""The layouts in which a point with no role may be one that the user meant to be used."""
FEWEST_JOINTS = 5
GUESSED = 0.1
"""Least confidence, as a share of the highest, of a point that counts towards the layout."""
LIMB_PARTS = {"arm": ("elbow", "wrist"), "leg": ("knee", "ankle")}
HALVES = (both("shoulder", "elbow", "wrist"), both("hip", "knee", "ankle"))


@dataclass(frozen=True)
class Selection:
    subject: str
    layout: str
    parts: Mapping[str, str]
    """From a role or a skin marker to the name of its point."""
    notes: tuple[Note, ...] = ()
    alone: bool = True
    """Whether the source has no other subject."""

    @property
    def roles(self) -> dict[str, str]:
        return matching.roles_of(self.parts)

    @property
    def has_markers(self) -> bool:
        return matching.has_markers(self.parts)


def subjects(names: Sequence[str]) -> tuple[str, ...]:
    """Whose points `names` hold, the most complete body first. A subject with no name is ""."""
    groups = matching.by_subject(names)
    counts = {subject: len(_by_names(group)) for subject, group in groups.items()}
    listed = [subject for subject in groups if subject or counts[subject] >= matching.FEWEST_PARTS]
    return tuple(sorted(listed or groups, key=lambda subject: -counts[subject]))


def match(names: Sequence[str], subject: str = "") -> dict[str, str]:
    """From each role to its point, by names alone. Numbered points get the most usual layout of their count."""
    if not names:
        return {}
    groups = matching.by_subject(names)
    return _by_names(groups[subject if subject and subject in groups else subjects(names)[0]])


def _by_names(names: Sequence[str]) -> dict[str, str]:
    parts = matching.parts_of(names)
    if not _has_limbs(parts) and (candidates := layouts.candidates(names)):
        parts = candidates[0][1] | parts
    return matching.roles_of(parts)


def _has_limbs(parts: Mapping[str, str]) -> bool:
    return sum(role in LIMB_JOINTS for role in matching.roles_of(parts)) > 2


def select(points: Points, reading: Reading) -> Selection:
    if not points.positions.size:
        raise SourceError("The source has no points or no frames. Choose one with motion in it.")
    groups, listed = matching.by_subject(points.names), subjects(points.names)
    if reading.subject and reading.subject not in groups:
        known = ", ".join(filter(None, listed)) or "it has just one, so leave the subject empty"
        garbled = " Its names are not in UTF-8: save it in that encoding." * ("\ufffd" in "".join(groups))
        raise SourceError(f"The source has no subject {reading.subject!r}: {known}.{garbled}")
    column = {name: index for index, name in enumerate(points.names)}
    shares = seen(points.positions[sample(len(points.positions))]).mean(0)

    def completeness(selection: Selection) -> float:
        return sum(
            shares[column[name]] * (1 if role in LIMB_JOINTS else 0.05) for role, name in selection.roles.items()
        )

    # A video lists its main performer first.
    offered = [reading.subject] if reading.subject else [next(iter(groups))] if points.camera else listed
    chosen = max((_of_subject(points, each, groups[each]) for each in offered), key=completeness)
    if len(listed) > 1 and not reading.subject:
        others = ", ".join(repr(subject) for subject in listed if subject != chosen.subject)
        why = "the main performer" if points.camera else "the most complete body"
        text = f"Subject {chosen.subject!r} is {why}. The source also has {others}."
        chosen = replace(chosen, notes=(*chosen.notes, Note("assumed", text, code="subject")))
    chosen = replace(chosen, alone=len(listed) < 2)
    if points.kind != "skeleton":
        _refuse_clashes(points, groups[chosen.subject], chosen.parts, reading.point_map)
    return _corrected(chosen, reading.point_map, column)


def _of_subject(points: Points, subject: str, names: list[str]) -> Selection:
    parts = matching.parts_of(names)
    if matching.has_markers(parts):  # A lab's template lists joint centres and markers that a trial may not have.
        there = dict(zip(points.names, seen(points.positions[sample(len(points.times))]).any(0), strict=True))
        present = matching.parts_of([name for name in names if there[name]])
        return Selection(subject, "skin markers", present if matching.has_markers(present) else parts)
    if not _has_limbs(parts) and points.rest and (joints := skeletons.joints(points.rest)):
        return Selection(subject, "a skeleton", joints)
    only_hands = hands.alone(parts) and len(names) < len(parts) + len(LIMB_JOINTS)
    if _has_limbs(parts) or (points.turns and not points.rest) or only_hands:
        return Selection(subject, layouts.title_of(parts) or "named joints", parts)
    rows = sample(len(points.times))[:, None], [points.names.index(name) for name in names]
    own = points.positions[rows]
    if points.confidence is not None:
        own[points.confidence[rows] < GUESSED * points.confidence[rows].max()] = np.nan
    title, numbered, misfit = layouts.by_shape(names, own)
    if not title:
        title, numbered, misfit = *hands.by_shape(names, own), 0.0
    note = Note("assumed", f"The points have no known names. Their number and shape are those of {title}.")
    if misfit > layouts.DOUBTFUL_MISFIT and points.image is None:
        note = Note("warning", f"The points have no known names, and fit {title} only loosely. Check the match.")
    for side in SIDES:  # A hand tracker's wrist stood in for the body's, which is now known.
        if f"{side}_wrist" in parts and f"{side}_wrist" in numbered:
            parts[f"{side}_hand_root"] = parts.pop(f"{side}_wrist")
    return Selection(subject, title or "unknown", numbered | parts, (replace(note, code="layout"),) * bool(title))


def _refuse_clashes(points: Points, names: list[str], parts: Mapping[str, str], settled: Collection[str]) -> None:
    for role, name in parts.items():
        if name in points.turns and role not in settled:
            alike = [other for other in names if other in points.turns and parse(other)[:2] == parse(name)[:2]]
            if unused := [other for other in alike if other not in parts.values()]:
                raise SourceError(f"{name!r} and {unused[0]!r} both track the {role}. Assign one, or rename the other.")


def _corrected(selection: Selection, point_map: Mapping[str, str], names: Collection[str]) -> Selection:
    """With the user's choices. One that names the marker already shown for a joint leaves the regression in place."""
    shown = selection.roles
    changes = {role: name for role, name in point_map.items() if shown.get(role) != name}
    for role, name in changes.items():
        if role not in LANDMARKS:
            raise SourceError(f"The point map names the role {role!r}, which does not exist. Remove it from the map.")
        if name and name not in names:
            raise SourceError(f"The point {name!r}, assigned to {role}, is not in the source. Assign another.")
    taken = {role for role, name in selection.parts.items() if name in changes.values() and role not in point_map}
    parts = {part: name for part, name in selection.parts.items() if part not in changes and part not in taken}
    parts |= {role: name for role, name in changes.items() if name}
    return replace(selection, parts=parts, layout=selection.layout.replace("unknown", "mapped by hand"))


def check_body(named: Collection[str], present: Collection[str], names: Sequence[str]) -> None:
    """Refuse a source unless the roles that are `present`, of those `named`, make half a body or a hand."""
    if not named:
        shown = ", ".join(names[:4]) + ", ..." * (len(names) > 4)
        raise UnmappedError(
            f"The {len(names)} points ({shown}) are no known layout of a human body. Assign them to roles by hand."
        )
    if not present:
        raise SourceError("No point of the body has a position in any frame. Choose a source with motion in it.")

    if hands.alone(present) or any(set(half) <= set(present) for half in HALVES):
        return

    def lost(roles: Collection[str]) -> list[str]:
        limbs = ((side, limb, parts) for limb, parts in LIMB_PARTS.items() for side in SIDES)
        return [f"{side} {limb}" for side, limb, parts in limbs if not any(f"{side}_{p}" in roles for p in parts)]

    joints = [role for role in LIMB_JOINTS if role in present]
    scant = len(lost(present)) > 1 and (len(lost(named)) > 1 or np.divide(len(present), len(named)) < 2 / 3)
    if scant or len(joints) < FEWEST_JOINTS:
        missing = lost(present) if scant else [role for role in LIMB_JOINTS if role not in present]
        raise UnmappedError(
            f"This is only part of a body: no points were found for the {', '.join(missing).replace('_', ' ')}. "
            "Use a take with both arms or both legs, or assign those points by hand."
        )
