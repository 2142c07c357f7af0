"""SMPL, SMPL-H and SMPL-X parameters, as data sets and video models nest and name them. Each person is a subject."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Final

import numpy as np

from ...core import rotation
from ...core.errors import SourceError
from ...core.motion import Note, Points
from ...core.roles import SIDES
from ...core.rotation import Array
from .. import clock, humanml3d, labels, size_limits, smpl
from .fields import MOST_DEPTH, as_array, is_numbers, scalar

IN_CAMERA: Final = ("cam_trans", "cam_t", "pred_cam_t_full", "pred_cam_t", "camera")
"""The names of a translation that is in the camera's axes."""
KEYS: Final = {
    "whole": ("pose_world", "poses", "smpl_poses", "fullpose", "full_pose", "pose", "thetas", "smpl_thetas"),
    "root": ("poses_root_world", "global_orient", "root_orient", "root_pose", "Rh"),
    "body": ("body_pose", "pose_body", "poses_body"),
    "hands": ("pose_hand", "hand_pose"),
    "left": ("left_hand_pose", "lhand_pose"),
    "right": ("right_hand_pose", "rhand_pose"),
    "travel": ("trans_world", "trans", "transl", "smpl_trans", "Th", *IN_CAMERA),
    "shape": ("betas", "shape", "shapes", "smpl_betas"),
    "frames": ("frame_ids", "frame_id", "frame_idx", "frame"),
    "person": ("tid", "id", "track_id"),
}
"""The names of each part, the preferred first."""
JOINT_COUNTS: Final = (22, 24, 52, 55)
"""Of the body alone, SMPL, SMPL-H and SMPL-X."""
MOTION_X: Final = {
    "root_orient": np.s_[:3],
    "pose_body": np.s_[3:66],
    "pose_hand": np.s_[66:156],
    "trans": np.s_[309:312],
}
"""The columns of Motion-X's 322."""
MOST_PEOPLE: Final = 16
FARTHEST, USUAL_DISTANCE = 10.0, 4.0
"""Metres. A model that assumes a very long lens puts the performer beyond the first, and is scaled to the second."""
MEAN_CURL: Final = np.array(
    [[0, 0, -0.55], [0, 0, -0.65], [0, 0, -0.25]] * 4 + [[0.8, 0.3, 0], [-0.5, 0, 0], [0.5, 0, -0.3]]
)
"""Rotation vectors of a relaxed left hand, near the models' mean hand pose."""

Path = tuple[str | int, ...]
"""Keys from the document's top. Those that count frames or people are numbers."""


@dataclass(frozen=True)
class Record:
    """The parameters of one person, in one frame or many."""

    path: Path
    fields: Mapping[str, Any]
    turns: Array
    """(T, 22 or 52, 3, 3) local rotations of the body, and of both hands if it has them."""

    def part(self, part: str) -> Array | None:
        return _part(self.fields, part)


def read(document: Any, rate: float | None) -> Points | None:
    """The neutral body as the parameters in `document` move it, or None if it has none. Those in the world win."""
    groups = defaultdict(list)
    for record in _records(document, (), {}):
        groups[tuple(key for key in record.path if isinstance(key, str))].append(record)
    if not groups:
        return None
    group = min(groups, key=lambda keys: (not re.search("global|world", "".join(keys)), len(keys)))
    people, fields, notes = _people(groups[group]), groups[group][0].fields, list[Note]()
    if len(people) > MOST_PEOPLE:
        notes.append(Note("assumed", f"Of {len(people)} people, the {MOST_PEOPLE} who are seen longest were read."))
    people = dict(sorted(people.items(), key=lambda each: -len(each[1][0]))[:MOST_PEOPLE])
    numbers = np.unique(np.concatenate([frames for frames, _, _ in people.values()]))
    joints = max(turns.shape[1] for _, turns, _ in people.values())
    size_limits.check(len(numbers), len(people) * joints)
    local, travel = (np.full((len(numbers), len(people), *shape), np.nan) for shape in ((joints, 3, 3), (3,)))
    for person, (frames, turns, moves) in enumerate(people.values()):
        rows = np.searchsorted(numbers, frames)
        local[rows, person, : turns.shape[1]], travel[rows, person] = turns, moves

    filmed = "incam" in "".join(group) or next((key for key in KEYS["travel"] if key in fields), "") in IN_CAMERA
    if filmed and (distance := np.nanmedian(travel[..., 2])) > FARTHEST:
        travel[..., 2] *= USUAL_DISTANCE / distance
        notes.append(Note("assumed", f"The model assumed a long lens. Its depth was scaled to {USUAL_DISTANCE:g} m."))
    notes += _settle_hands(local[:, :, 22:], fields)
    stated = (scalar(value) for name, value in fields.items() if labels.is_rate(name))
    usual = 60.0 if "smpl_scaling" in fields else fields.get("usual_rate", clock.USUAL_RATE)
    timeline = clock.timeline(len(numbers), None, numbers, next((r for r in stated if r > 0), rate), usual=usual)
    up = "-y" if filmed else "+y" if "smpl_scaling" in fields or "smpl_params_global" in group else None
    found = smpl.performed(list(people), local, travel, timeline.times)
    return replace(found, up=up, notes=(*timeline.notes, *notes))


def _records(item: Any, path: Path, above: Mapping[str, Any]) -> Iterator[Record]:
    """`above` has the values that stand beside the item or further up."""
    if is_numbers(item):
        yield from _packed(item, path, above)
    elif isinstance(item, dict) and len(path) < MOST_DEPTH:
        fields = {**above, **{key: value for key, value in item.items() if not isinstance(value, dict)}}
        if (turns := _local_turns(item, fields)) is not None:
            yield Record(path, fields, turns)
            return
        numbers = [re.findall(r"\d{1,12}", key.rpartition(".")[0] or key)[-1:] for key in item]
        if all(numbers) and len({int(number[0]) for number in numbers}) == len(item):
            yield from _each({int(n[0]): value for n, value in zip(numbers, item.values(), strict=True)}, path, above)
            return
        for key, value in item.items():
            yield from _records(value, (*path, key), fields)
    elif (
        isinstance(item, list) and item and len(path) < MOST_DEPTH and any(isinstance(v, dict | list) for v in item[:9])
    ):
        yield from _each(dict(enumerate(item)), path, above)


def _each(items: dict[int, Any], path: Path, above: Mapping[str, Any]) -> Iterator[Record]:
    """The records of a list of frames or people. Lists of the same length beside it are about the same items."""
    beside = {key: value for key, value in above.items() if isinstance(value, list) and len(value) == len(items)}

    def of(place: int, number: int, item: Any) -> Iterator[Record]:
        own = {key: value[place] for key, value in beside.items()}
        return _records(item, (*path, number), {**above, **own} if own else above)

    entries = [(place, number, item) for place, (number, item) in enumerate(items.items())]
    # A few are tried first, so that a long list of landmarks is not walked.
    if len(entries) < 9 or any(next(of(*entry), None) for entry in islice(entries, 0, None, len(entries) // 8)):
        for entry in entries:
            yield from of(*entry)


def _packed(values: Array, path: Path, above: Mapping[str, Any]) -> Iterator[Record]:
    """Motion-X's rows, and MDM's samples of 24 rotations in the 6D form and a translation."""
    if values.ndim == 2 and values.shape[1] == 322 and len(path) < 2:
        yield from _records({key: values[:, columns] for key, columns in MOTION_X.items()}, path, above)
    elif values.shape[-3:-1] == (25, 6):
        lengths = np.ravel(above.get("lengths", []))
        for number, sample in enumerate(np.moveaxis(values.reshape(-1, *values.shape[-3:]), -1, 1)):
            frames = sample[: int(lengths[number]) if number < len(lengths) else None]
            parts = {"thetas": frames[:, :24], "trans": frames[:, 24, :3], "usual_rate": humanml3d.RATE}
            yield from _records(parts, (*path, number + 1), above)


def _part(fields: Mapping[str, Any], part: str) -> Array | None:
    given = (fields[name] for name in KEYS[part] if name in fields)
    return next(filter(is_numbers, (as_array([value] if np.isscalar(value) else value) for value in given)), None)


def _local_turns(own: Mapping[str, Any], fields: Mapping[str, Any]) -> Array | None:
    """Numbers that could as well be positions count only beside a translation or a shape."""
    whole, body = _part(own, "whole"), _part(own, "body")
    if whole is None and body is None:
        return None
    sure = any(_part(own, part) is not None for part in ("travel", "shape"))
    plain = whole is not None and whole.ndim == 2 and len(whole) > 1 and whole.shape[1] / 3 in JOINT_COUNTS
    turns = _matrices(whole, JOINT_COUNTS) if sure or plain else None
    root = _matrices(_part(own, "root"), (1,))
    if turns is None:
        if (limbs := _matrices(body, (21, 23))) is None:
            return None
        if root is None or len(root) != len(limbs):
            raise SourceError("Its SMPL parameters are incomplete. Save global_orient and body_pose for every frame.")
        turns = np.concatenate([root, limbs], 1)
    elif "Rh" in own and root is not None and len(root) == len(turns):  # EasyMocap turns the body apart from its pose.
        turns = np.concatenate([root @ turns[:, :1], turns[:, 1:]], 1)
    hands = [turns[:, -30:] if turns.shape[1] > 24 else _matrices(_part(fields, "hands"), (30,))]
    hands = hands if hands[0] is not None else [_matrices(_part(fields, side), (15,)) for side in SIDES]
    complete = [hand for hand in hands if hand is not None and len(hand) == len(turns)]
    return np.concatenate([turns[:, :22], *(complete if len(complete) == len(hands) else ())], 1)


def _matrices(values: Array | None, counts: tuple[int, ...]) -> Array | None:
    """(T, J, 3, 3) from rotation vectors, matrices or their first two rows, if J is one of `counts`."""
    if values is None:
        return None
    size_limits.check_numbers(3 * values.size)
    for count in counts:
        lone = [(3, 3)] if count == 1 and values.ndim > 2 else []
        for width, tails in ((9, [(count, 3, 3), *lone]), (3, []), (6, [])):
            if any(values.shape[-len(tail) :] == tail for tail in (*tails, (count, width), (count * width,))):
                flat = values.reshape(-1, count, width).astype(float)
                if width == 6:
                    return rotation.inverse(rotation.frame(flat[..., :3], flat[..., 3:]))
                return rotation.from_vector(flat) if width == 3 else flat.reshape(-1, count, 3, 3)
    return None


def _people(records: list[Record]) -> dict[str, tuple[Array, Array, Array]]:
    """Each person's frame numbers, local rotations and translations. Of the numbers in a path, frames vary most."""
    counters = [[key for key in record.path if isinstance(key, int)] for record in records]
    levels = range(min(map(len, counters)) if all(len(record.turns) == 1 for record in records) else 0)
    level = max(levels, key=lambda level: len({each[level] for each in counters}), default=None)
    pieces = defaultdict(list)
    for record, numbers in zip(records, counters, strict=True):
        count, frames, person = len(record.turns), record.part("frames"), record.part("person")
        first = 0 if level is None else numbers.pop(level)
        frames = frames.ravel() if frames is not None and frames.size == count else first + np.arange(count)
        name = f"{person.item():g}" if person is not None and person.size == 1 else "-".join(map(str, numbers))
        pieces[name].append((np.nan_to_num(frames), record.turns, _travel(record)))
    joints = min(record.turns.shape[1] for record in records)
    return {
        name: (np.concatenate(frames), np.concatenate([each[:, :joints] for each in turns]), np.concatenate(moves))
        for name, own in pieces.items()
        for frames, turns, moves in [zip(*own, strict=True)]
    }


def _travel(record: Record) -> Array:
    travel, count = record.part("travel"), len(record.turns)
    if travel is None and any(isinstance(record.fields.get(name), list) for name in KEYS["travel"]):
        raise SourceError("Its SMPL translations are not all numbers. Write null for a gap.")
    if travel is None or travel.shape[-1:] != (3,):
        return np.zeros((count, 3))
    if travel.size != 3 * count:
        raise SourceError(f"It has {count:,} poses and {travel.size // 3:,} translations. Save one for each frame.")
    travel = travel.reshape(-1, 3) / np.nan_to_num(scalar(as_array(record.fields.get("smpl_scaling"))), nan=1)
    # EasyMocap turns the body about the model's origin, and not about its pelvis.
    return travel + record.turns[:, 0] @ smpl.PELVIS - smpl.PELVIS if "Rh" in record.fields else travel


def _settle_hands(hands: Array, fields: Mapping[str, Any]) -> list[Note]:
    """In place: finger rotations (T, P, 30, 3, 3) that count from the mean pose are made to count from a flat hand."""
    if not hands.size:
        given = any(_part(fields, part) is not None for part in ("hands", *SIDES))
        text = "The hands are principal components, which need the model's own file, so the fingers were left out."
        return [Note("assumed", text, code="hands")] * given
    known = np.isfinite(hands[..., 0, 0, 0])
    vectors = rotation.to_vector(hands[known])
    curls = vectors[..., 2].reshape(-1, 2, 5, 3)[:, :, :4, 1] * [[-1], [1]]  # No middle joint bends backwards.
    flat = fields.get("flat_hand_mean")
    if flat if flat is not None else not np.mean(curls < -0.25) > 0.1:
        return []
    hands[known] = rotation.from_vector(vectors + np.vstack([MEAN_CURL, MEAN_CURL * (1, -1, -1)]))
    text = "The hands count from the model's mean pose, for which a relaxed hand stood in."
    return [Note("assumed", text, code="hands")]
