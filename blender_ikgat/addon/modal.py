"""Operators whose work is `Steps`: with progress and Esc from a button, and all at once from a script."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import bpy

from ..core.errors import IKGATError
from ..core.progress import in_words
from ..core.steps import Steps, finish

SLICE_SECONDS = 0.08
NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "NDOF_MOTION"}

progress: dict[str, tuple[float, str]] = {}
"""The share that is done of each operator that is running, and that in words, by its label."""
_waits: list[None] = []


@contextmanager
def waiting() -> Iterator[None]:
    """For steps that only wait for another process: each gives the window its turn."""
    _waits.append(None)
    try:
        yield
    finally:
        _waits.pop()


class Stepped:
    """A mix-in. `steps` must change the scene only after its last yield, or undo its changes when it is closed."""

    bl_label: str
    report: Any

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[Any]:
        try:
            finish(self.steps(context))
        except IKGATError as error:
            return refuse(self, error)
        return {"FINISHED"}

    def start(self, context: bpy.types.Context) -> set[Any]:
        """Run from a timer, so that the window stays alive."""
        if bpy.app.background or context.window is None:
            return Stepped.execute(self, context)
        self._steps = self.steps(bpy.context)  # An operator's own `context` does not outlive the call.
        self._started = time.perf_counter()
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(cast(bpy.types.Operator, self))
        self._show(context, 0.0)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            # An edit or an undo would take away the data that is being read.
            return {"PASS_THROUGH" if event.type in NAVIGATION else "RUNNING_MODAL"}
        try:
            deadline, share = time.perf_counter() + SLICE_SECONDS, next(self._steps)
            while time.perf_counter() < deadline and not _waits:
                share = next(self._steps)
        except StopIteration:
            self.cancel(context)
            return {"FINISHED"}
        except IKGATError as error:
            self.cancel(context)
            return refuse(self, error)
        except BaseException:
            self.cancel(context)
            raise
        if time.perf_counter() - self._shown >= SLICE_SECONDS * (3 if _waits else 1):
            self._show(context, share)
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        self._steps.close()
        context.window_manager.event_timer_remove(self._timer)
        self._show(context, None)

    def _show(self, context: bpy.types.Context, share: float | None) -> None:
        self._shown, status = time.perf_counter(), None
        if share is None:
            progress.pop(self.bl_label, None)
        else:
            status = in_words(share, self._shown - self._started)
            progress[self.bl_label] = share, status
        if context.workspace:
            context.workspace.status_text_set(status and f"{self.bl_label}: {status}. Esc cancels")
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()


def refuse(operator: Any, error: Exception | str) -> set[Any]:
    """End an operator with a message. A script gets it as a RuntimeError."""
    operator.report({"ERROR"}, str(error))
    return {"CANCELLED"}
