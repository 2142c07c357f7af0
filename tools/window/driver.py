"""The part of `tools.window` that runs inside Blender: it registers the add-on and steps the script from a timer."""

from __future__ import annotations

import os
import runpy
import sys
import tempfile
import traceback
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import bpy
import numpy as np
from bpy_extras import view3d_utils

CHECKOUT = Path(__file__).resolve().parents[2]

Waits = Iterator[float]
"""A script yields the seconds for which Blender is to run by itself. Use `yield from` on whatever returns these."""


class Window:
    """Blender's window, as a user has it. Pixels count from its lower left corner."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.mouse = (0, 0)

    @property
    def window(self) -> Any:
        return bpy.context.window_manager.windows[0]

    @property
    def view(self) -> Any:
        """The 3D view's area."""
        return next(area for area in self.window.screen.areas if area.type == "VIEW_3D")

    def region(self, kind: str = "WINDOW") -> Any:
        return next(region for region in self.view.regions if region.type == kind)

    def in_view(self) -> Any:
        """A context in which operators run as if the mouse were over the 3D view."""
        return bpy.context.temp_override(window=self.window, area=self.view, region=self.region())

    def pixel(self, point: Sequence[float]) -> tuple[int, int]:
        """Where the 3D view shows a point of the world."""
        region = self.region()
        x, y = view3d_utils.location_3d_to_region_2d(region, region.data, point)[:]
        return round(region.x + x), round(region.y + y)

    def event(self, kind: str, value: str, **modifiers: bool) -> Waits:
        self.window.event_simulate(kind, value, x=self.mouse[0], y=self.mouse[1], **modifiers)
        yield 0.05

    def move(self, x: int, y: int) -> Waits:
        self.mouse = (x, y)
        yield from self.event("MOUSEMOVE", "NOTHING")

    def press(self, key: str, **modifiers: bool) -> Waits:
        """Press and release a key or a mouse button: `press("Z", ctrl=True)`."""
        yield from self.event(key, "PRESS", **modifiers)
        yield from self.event(key, "RELEASE", **modifiers)

    def click(self, x: int, y: int) -> Waits:
        yield from self.move(x, y)
        yield from self.press("LEFTMOUSE")

    def sidebar(self) -> Waits:
        """Open the add-on's tab."""
        self.view.spaces.active.show_region_ui = True
        yield 0.5
        self.region("UI").active_panel_category = "IK-GAT"
        yield 0.2

    def open_panel(self, panel: Any) -> None:
        """Have a panel that is closed at first be open when the sidebar is first drawn."""
        bpy.utils.unregister_class(panel)
        panel.bl_options = set()
        bpy.utils.register_class(panel)

    def use_onnxruntime(self) -> None:
        """That for this Blender's Python, from the wheels that `make window` fetches."""
        wheel = next(CHECKOUT.glob(f"build/wheels/linux*/onnxruntime-*-cp3{sys.version_info.minor}-*.whl"))
        sys.path.insert(0, tempfile.mkdtemp(dir=os.environ["BLENDER_USER_RESOURCES"]))
        zipfile.ZipFile(wheel).extractall(sys.path[0])

    def screenshot(self, name: str) -> Waits:
        for area in self.window.screen.areas:
            area.tag_redraw()
        yield 0.1
        yield 0.3
        # Blender's own screenshots are black under software rendering, so read the screen, which is an XWD file.
        data = (Path(os.environ["BLENDER_USER_RESOURCES"]) / "Xvfb_screen0").read_bytes()
        width, height = np.frombuffer(data, ">u4", 6)[4:].tolist()
        pixels = np.frombuffer(data[-4 * width * height :], np.uint8).reshape(height, width, 4)[::-1, :, [2, 1, 0, 3]]
        pixels[..., 3] = 255
        image = bpy.data.images.new(name, width, height)
        image.pixels.foreach_set(pixels.ravel().astype(np.float32) / 255)
        image.save(filepath=str(self.out / f"{name}.png"))
        bpy.data.images.remove(image)


def leave(status: int) -> NoReturn:
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def run(script: str, out: str, packages: str) -> Waits:
    # The project's packages come last, so that Blender's own numpy is the one in use.
    sys.path += [str(CHECKOUT), packages]
    import blender_ikgat

    blender_ikgat.register()
    window = Window(Path(out))
    yield 0.5
    yield from window.move(*window.pixel((0, 0, 0)))
    yield from window.press("ESC")  # The splash screen.
    for leftover in list(bpy.data.objects):
        bpy.data.objects.remove(leftover)
    yield from runpy.run_path(script)["script"](window)


def main() -> None:
    waits = run(*sys.argv[sys.argv.index("--") + 1 :])

    def step() -> float:
        try:
            return next(waits)
        except StopIteration:
            leave(0)
        except BaseException:
            traceback.print_exc()
            leave(1)

    def fail(*error: Any) -> None:
        """Blender only prints what goes wrong in a panel or an operator, and carries on."""
        traceback.print_exception(*error)
        leave(1)

    sys.excepthook = fail
    bpy.app.timers.register(step, persistent=True)


if __name__ == "__main__":
    main()
