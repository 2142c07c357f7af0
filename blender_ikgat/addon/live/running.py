"""Keeps the one live session going, from a timer and the frame handler, and ends it when it must end."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ...core.errors import IKGATError
from ...core.steps import finish
from .. import baking
from ..actions import recordings
from .feeds import OscFeed, may_listen
from .session import Session

OSC_SECONDS, SCENE_SECONDS = 1 / 240, 1 / 60
"""The timer's interval for each kind of input."""
REDRAW_TICKS = 20
"""Timer ticks between two redraws of the sidebar."""

session: Session | None = None
_ticks = 0


def of(armature: Any) -> Session | None:
    """The session, if `armature` is the one that is live."""
    return session if session and armature and session.uid == armature.session_uid else None


def start(armature: Any, scene: Any) -> Session:
    """Make `armature` live, in place of any other."""
    global session
    stop()
    session = started = Session(armature, scene)
    for handlers, handler in _handlers():
        handlers.append(handler)
    bpy.app.timers.register(tick)
    _advance(review=False)
    return started


def stop() -> Any:
    """Close the port and give the armature back. Returns the take that was recorded, if one was."""
    global session
    if session is None:
        return None
    ended, session = session, None
    for handlers, handler in _handlers():
        handlers.remove(handler)
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
    _redraw()
    return ended.close()


def tick() -> float | None:
    """The timer's work. A script without a window, in which timers never fire, calls this itself."""
    global _ticks
    if _rendering():
        if session:
            session.feed.drain()
        return SCENE_SECONDS
    _advance(review=True)
    if (_ticks := _ticks + 1) % REDRAW_TICKS == 0:
        _redraw()
    return None if session is None else OSC_SECONDS if isinstance(session.feed, OscFeed) else SCENE_SECONDS


def _advance(review: bool) -> None:
    if session is None:
        return
    armature, scene = session.armature, bpy.context.scene
    offline = isinstance(session.feed, OscFeed) and not may_listen(session.feed.listener.host)
    if offline or armature is None or (session.preview and armature.animation_data and armature.animation_data.action):
        with suppress(IKGATError):  # A recording that cannot be baked is still a take.
            stop()  # The network was turned off, or the character was deleted or given an action.
        return
    if armature.mode == "EDIT":
        session.feed.drain()
        return
    try:
        if review:
            session.review(armature, scene)
        session.step(armature, scene)
    except IKGATError as error:
        session.fault = str(error)
    except KeyError:  # A bone has been renamed or deleted. The next review takes that up.
        session.fault = "The armature has changed."
    except BaseException:
        stop()
        raise


def _on_frame(scene: Any, *_: Any) -> None:
    """Reading a source steps scenes of its own, and a render steps from another thread."""
    if scene == bpy.context.scene and not _rendering():
        _advance(review=False)


def _rendering() -> bool:
    return bpy.app.is_job_running("RENDER")  # type: ignore[func-returns-value]


def _before_save(*_: Any) -> None:
    if session:
        session.let_go()


def _before_load(*_: Any) -> None:
    with suppress(IKGATError):
        stop()


@persistent
def after_undo(*_: Any) -> None:
    """Live mode goes on through an undo, and a recording that it took away comes back."""
    if session:
        session.preview = None
    for armature in recordings.restore_missing(bpy.context.scene):
        with suppress(IKGATError):
            finish(baking.bake(armature, bpy.context.scene))


@persistent
def after_load(*_: Any) -> None:
    recordings.clear()


def _handlers() -> list[tuple[list[Any], Any]]:
    handlers = bpy.app.handlers
    return [
        (handlers.frame_change_post, _on_frame),
        (handlers.save_pre, _before_save),
        (handlers.load_pre, _before_load),
    ]


def _redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type in ("UI", "HEADER"):
                    region.tag_redraw()
