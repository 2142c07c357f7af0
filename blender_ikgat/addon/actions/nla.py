"""A take in the NLA: the strip that plays it, and the stash that holds its action while another plays."""

from __future__ import annotations

from typing import Any, Final

from .. import compat
from . import stamps

STASH: Final = "[Action Stash]"
"""How Blender starts the name of a track that only holds an action."""


def strips(armature: Any, action: Any, playing: bool = False) -> list[Any]:
    """Those of `action`, from the top down, but for stashed ones and, with `playing`, muted ones."""
    tracks = armature.animation_data.nla_tracks if action and armature.animation_data else ()
    shown = [track for track in reversed(tracks) if not (track.mute and (playing or track.name.startswith(STASH)))]
    return [each for track in shown for each in track.strips if each.action == action and not (playing and each.mute)]


def add(data: Any, action: Any) -> Any:
    """A strip on a new track, on the frames of its keys."""
    track = data.nla_tracks.new()
    track.name = action.name
    strip = track.strips.new(action.name, int(action.frame_range[0]), action)
    strip.frame_start_ui = action.frame_range[0]
    return strip


def push_down(data: Any) -> None:
    """The active action plays over every strip, so it becomes a strip itself."""
    if data.action:
        strip = add(data, data.action)
        compat.copy_slot(data, strip)
        strip.blend_type, strip.extrapolation = data.action_blend_type, data.action_extrapolation
        data.action = None


def swap(strip: Any, action: Any) -> None:
    """Make `strip` play another bake of its take, with the source's moments where they were."""
    old, new, whole = stamps.clock(strip.action), stamps.clock(action), tuple(strip.action.frame_range)
    ends = strip.action_frame_start, strip.action_frame_end
    first, last = action.frame_range if ends == whole else (new.frame(old.seconds(end)) for end in ends)
    start = strip.frame_start + (first - ends[0]) * strip.scale * (ends == whole)
    compat.assign(strip, action)
    strip.action_frame_end = max(last, ends[1])
    strip.action_frame_start, strip.action_frame_end = first, last
    strip.frame_start_ui = start


def stash(armature: Any) -> None:
    """Hold each take's action on a muted track: Blender renames bones only in the actions that an armature holds."""
    remove(armature, None, stashed_only=True)  # Their actions have been deleted.
    for action in (entry.action for entry in armature.ikgat.takes if stamps.of(entry.action)):
        data = armature.animation_data or armature.animation_data_create()
        if data.use_tweak_mode or any(strip.action == action for track in data.nla_tracks for strip in track.strips):
            continue
        compat.assign(add(data, action), action)
        track = data.nla_tracks[-1]
        track.name, track.mute, track.lock = STASH, True, True


def remove(armature: Any, action: Any, stashed_only: bool = False) -> None:
    """Take the strips of `action` away, and the tracks that are left empty."""
    data = armature.animation_data
    for track in data.nla_tracks[:] if data else ():
        own = [strip for strip in track.strips if strip.action == action]
        if not own or (stashed_only and not (track.mute and track.name.startswith(STASH))):
            continue
        if len(own) == len(track.strips):
            data.nla_tracks.remove(track)
        else:
            for strip in own:
                track.strips.remove(strip)
