"""A camera that moves as the one that filmed a take did, with the footage as its background."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any, Final

import bpy
import numpy as np

from ...core import rotation
from ...core.errors import IKGATError, SourceError
from ...core.motion import Camera
from ...core.rotation import Array
from ...core.steps import Steps, finish
from .. import baking, compat
from ..actions import keys, stamps, take_list, takes, timeline
from ..clock import Clock
from ..scene import captured, placement

KEY: Final = "ikgat_footage"
"""A custom property of that camera's object."""
MIRRORED: Final = "ikgat_mirrored"
"""A custom property of a source that was mirrored as it was imported."""
SENSOR: Final = 36.0
HEEDS_ROTATION_TAG: Final = bpy.app.version >= (4, 4, 0)


def filmed(armature: Any) -> Camera | None:
    """The camera of the current take, if that is baked and came from a video."""
    points = captured.load(armature.ikgat.source) if stamps.of(take_list.action_of(armature.ikgat)) else None
    return points.camera if points and points.camera and points.camera.footage else None


def camera_of(source: Any) -> Any:
    return next((each for each in source.objects if KEY in each), None) if source else None


def views() -> list[Any]:
    """Every 3D view that looks through such a camera."""
    areas = (area for window in bpy.context.window_manager.windows for area in window.screen.areas)
    spaces = (area.spaces.active for area in areas if area.type == "VIEW_3D")
    looking = (each for each in spaces if each.use_local_camera and each.region_3d.view_perspective == "CAMERA")
    return [each for each in looking if each.camera and KEY in each.camera]


def look_through(view: Any, camera: Any) -> None:
    """With None, the view goes back to its own place. The scene's camera stays as it is."""
    view.use_local_camera, view.region_3d.view_perspective = bool(camera), "CAMERA" if camera else "PERSP"
    if camera:
        view.camera, view.lock_camera, view.overlay.show_overlays = camera, False, True


def follow(armature: Any, scene: Any) -> None:
    """Keep the footage in step with a take that was baked again, or has become current."""
    camera, looking = None, views()
    if filmed(armature) and (looking or camera_of(armature.ikgat.source)):
        with suppress(IKGATError):  # The take itself is fine, and Show Footage will say what is wrong.
            camera = finish(place(armature, scene))
    for view in looking:
        look_through(view, camera)


def place(armature: Any, scene: Any) -> Steps[bpy.types.Object]:
    """Make the current take's camera, or bring it up to date."""
    take, lens = armature.ikgat, filmed(armature)
    assert lens
    if not Path(lens.footage).is_file():
        raise SourceError(f"The video is no longer at {lens.footage}. Put it back there, or import it again.")
    job, action = baking.Job.of(armature, scene), take_list.action_of(take)
    bake, _ = yield from baking.solve(armature, scene, job, (yield from job.read(scene)))
    if bake.viewpoint is None:
        raise SourceError("This bake does not know where the camera stood. Bake it with the IK-GAT solver.")
    shown, stamp = timeline.shown(armature, action, scene), stamps.of(action)
    assert stamp
    frames = shown.frame(stamps.clock(action).seconds(stamp.first + np.arange(len(bake.motion))))
    camera = camera_of(take.source) or _new(take.source, lens, scene)
    _key(camera, np.sort(frames), (placement.to_world(take, scene) @ bake.viewpoint.matrices)[np.argsort(frames)])
    _frame(camera.data, lens, bake.viewpoint.focal, scene)
    for background in camera.data.background_images[:1]:
        background.use_flip_x = take.reading.mirror != bool(take.source.get(MIRRORED))
        start = captured.first_second(take.source)
        _time(background.image_user, Clock(shown.frame(-start), shown.rate), camera[KEY], frames)
    return camera


def _new(source: Any, lens: Camera, scene: Any) -> Any:
    """It becomes the scene's camera only if the scene has none."""
    try:
        clip = bpy.data.movieclips.load(lens.footage)
    except RuntimeError as error:
        raise SourceError(f"Blender cannot play {Path(lens.footage).name}. Export it as H.264 in MP4.") from error
    rate = clip.fps
    bpy.data.movieclips.remove(clip)
    camera = bpy.data.objects.new(f"{source.name} Camera", bpy.data.cameras.new(f"{source.name} Camera"))
    camera[KEY], camera[takes.MADE], camera.rotation_mode = rate, True, "QUATERNION"
    source.objects.link(camera)
    camera.data.show_background_images, camera.data.display_size = True, 0.3
    background = camera.data.background_images.new()
    background.image = bpy.data.images.load(lens.footage, check_existing=True)
    background.image.source, background.alpha, background.frame_method = "MOVIE", 1.0, "FIT"
    background.image_user.use_auto_refresh = True
    if not HEEDS_ROTATION_TAG:
        background.rotation = -np.pi / 2 * _quarter_turns(lens)
    if scene.camera is None:
        scene.camera, (scene.render.resolution_x, scene.render.resolution_y) = camera, lens.size
    return camera


def _quarter_turns(lens: Camera) -> int:
    with suppress(ImportError):
        from ...video.decoding import Footage

        return next(Footage.open(Path(lens.footage)).frames()).quarter_turns
    return 0


def _key(camera: Any, frames: Array, matrices: Array) -> None:
    turns = rotation.continuous(rotation.to_quaternion(rotation.nearest(matrices[:, :3, :3])))
    tracks = {"location": matrices[:, :3, 3], "rotation_quaternion": turns}
    channels = [keys.Channel(path, "Object Transforms", frames, track) for path, track in tracks.items()]
    earlier = camera.animation_data_create().action
    compat.assign(camera.animation_data, finish(keys.new_action(camera.name, camera, channels)))
    if earlier and not earlier.users:
        bpy.data.actions.remove(earlier)
        camera.animation_data.action.name = camera.name


def _frame(data: Any, lens: Camera, focal: float, scene: Any) -> None:
    """The footage is fitted inside the scene's frame, and the lens is set for the side that fills it."""
    render = scene.render
    frame = np.array([render.resolution_x * render.pixel_aspect_x, render.resolution_y * render.pixel_aspect_y])
    side = int((frame / lens.size).argmin())
    data.sensor_fit, data.sensor_width, data.sensor_height = ("HORIZONTAL", "VERTICAL")[side], SENSOR, SENSOR
    data.lens = SENSOR * focal * max(lens.size) / lens.size[side]
    for background in data.background_images[:1]:
        on_its_side = abs(np.sin(background.rotation)) > 0.5
        background.scale = (frame / lens.size).min() / (frame / lens.size[::-1]).min() if on_its_side else 1.0


def _time(user: Any, clock: Clock, rate: float, frames: Array) -> None:
    """Blender plays a frame of a movie for each of the scene's, so a driver makes up the difference in rate."""
    first, last = int(np.floor(frames.min())), int(np.ceil(frames.max()))
    user.frame_start, user.frame_duration = first, last - first + 1
    held = f"clamp(frame, {first}, {last})"
    wanted = f"round(({held} - {clock.origin:.4f}) * {rate / clock.rate:.8f})"
    user.driver_remove("frame_offset")
    user.driver_add("frame_offset").driver.expression = f"{wanted} - {held} + {first}"
