"""A take on the scene's timeline: which moment of it a frame shows, its markers, and the scene's range."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from typing import Any, Final

from .. import clock, lists
from ..clock import Clock
from . import nla, stamps

MARK: Final = "IK-GAT? "
"""How the names of the markers for doubtful frames start."""
CORRECTION: Final = "IK-GAT: "
"""The same for corrections."""
FOLLOWERS: Final[list[Callable[[Any, Any], None]]] = []
"""Each is called with the armature and the scene when its take has been baked, or another has become current."""


def shown(armature: Any, action: Any, scene: Any, near: float = -math.inf) -> Clock:
    """Between the scene's frames and the seconds of the current take, whose bake is `action` if it has one.

    Where strips play it more than once, this holds for the pass that is nearest to the frame `near`.
    """
    if stamps.of(action) is None:
        return clock.of_source(armature.ikgat.source, scene)
    keyed, strips, data = stamps.clock(action), nla.strips(armature, action, playing=True), armature.animation_data
    if not strips or (data.action == action and not data.use_tweak_mode):
        return keyed
    strip = min(strips, key=lambda each: max(each.frame_start - near, near - each.frame_end))
    length = max((strip.action_frame_end - strip.action_frame_start) * strip.scale, 1e-6)
    passes = min(max((near - strip.frame_start) / length, 0), math.ceil(strip.repeat) - 1) // 1
    begins, scale = (
        (strip.action_frame_end, -strip.scale) if strip.use_reverse else (strip.action_frame_start, strip.scale)
    )
    return Clock(strip.frame_start + passes * length + (keyed.origin - begins) * scale, keyed.rate * scale)


def refresh(armature: Any, action: Any, scene: Any) -> None:
    """Bring what goes with the current take, whose bake is `action`, up to date."""
    _mark(armature, action, scene)
    for follow in FOLLOWERS:
        follow(armature, scene)


def _mark(armature: Any, action: Any, scene: Any) -> None:
    """Put the current take's markers in place of any other's."""
    settings = armature.ikgat
    for marker in [marker for marker in scene.timeline_markers if marker.name.startswith((MARK, CORRECTION))]:
        scene.timeline_markers.remove(marker)
    if not action or not settings.output.markers:
        return
    marks = [(MARK + name, seconds) for name, seconds in json.loads(settings.report.marks or "[]")]
    for each in (each for each in lists.used(settings.corrections) if not each.mute):
        what = f" {each.role.replace('_', ' ')}" * (each.kind != "reject")
        marks.append((f"{CORRECTION}{each.kind}{what}", each.start_time))
    on_timeline = shown(armature, action, scene)
    for name, seconds in marks:
        scene.timeline_markers.new(name, frame=round(on_timeline.frame(seconds))).select = False


def extent(first: float, last: float, loop: bool = False) -> tuple[int, int]:
    """The range in which keys on these frames play. A loop's last frame is its first again, and is left out."""
    start = max(math.floor(first + 1e-3), 0)
    return start, max(math.floor(last + 1e-3) - loop, start)


def set_range(scene: Any, first: int, last: int) -> None:
    scene.frame_start, scene.frame_end = first, last
    scene.frame_current = min(max(scene.frame_current, first), last)
