"""From a file to a take in the scene, and on to a baked character. File > Import, drag and drop, and the mannequin."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, CollectionProperty, StringProperty

from ... import formats, pipeline, rigs, video
from ...core.errors import IKGATError, RigError, SourceError, UnmappedError
from ...core.motion import Points
from ...core.steps import Steps, between, finish
from ...landmarks import everyone_in, point_maps, points_of, to_landmarks
from ...landmarks.settings import SETTLED, UNITS, Reading
from .. import baking, fields, modal, viewing
from ..actions import mannequin, take_list, takes, timeline
from ..scene import armature as armatures
from ..scene import clips, people, sources
from ..video import footage, tracking
from .bake import announce
from .base import character

Overrides: Any = fields.mixin(Reading)
SUFFIXES = (*video.SUFFIXES, *formats.SUFFIXES, *formats.SCENES)


@dataclass
class _Arrival:
    """A take on its way in."""

    frames: tuple[int, int]
    armature: Any = None
    number: int = -1
    """Of its entry in that armature's list."""
    result: baking.Result | None = None


class IKGAT_OT_import_points(modal.Stepped, bpy.types.Operator, Overrides):
    """Read takes from files: a video, tracked points, or another skeleton's animation"""

    bl_idname = "ikgat.import_points"
    bl_label = "Import Takes"
    bl_options = {"UNDO"}

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    directory: StringProperty(subtype="DIR_PATH", options={"SKIP_SAVE", "HIDDEN"})
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in SUFFIXES), options={"HIDDEN"})
    bake: BoolProperty(
        name="Bake",
        description="Bake each take onto the character, or onto a new mannequin if there is none",
        options={"SKIP_SAVE"},
    )
    keep_time: BoolProperty(
        name="Keep Source Time", description="Put the take at its own times, not from the scene's first frame"
    )
    keep_place: BoolProperty(
        name="Keep Source Place",
        description="Play the take at its own coordinates in the world, not from where the character stands",
    )
    set_range: BoolProperty(name="Set Frame Range", description="Fit the scene's frame range to the take", default=True)
    all_points: BoolProperty(
        name="All Points",
        description="Import every point as the file has it, to assign by hand, in place of the body's joints",
        options={"SKIP_SAVE"},
    )
    everyone: BoolProperty(
        name="Everyone",
        description="Import each person in the file, onto the selected characters in turn and then onto mannequins",
        options={"SKIP_SAVE"},
    )
    clip: StringProperty(
        name="Clip", description="Which animation of an FBX, GLB or .blend file", options={"SKIP_SAVE"}
    )
    point_map: StringProperty(name="Point Map", description="The path of a saved point map", options={"SKIP_SAVE"})
    ask: BoolProperty(description="Show the options first", options={"SKIP_SAVE", "HIDDEN"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        if not self.filepath and not self.files:
            context.window_manager.fileselect_add(self)
            return {"RUNNING_MODAL"}
        if not self.properties.is_property_set("bake"):
            self.bake = True  # The files were dropped on the window, or one is being imported again.
        if self.ask:
            return context.window_manager.invoke_props_dialog(
                self, title=Path(self.filepath).name, confirm_text="Import"
            )
        return self.execute(context)

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        column = layout.column()
        for name in ("bake", "everyone"):
            column.prop(self, name)
        header, body = layout.panel(f"ikgat_import_overrides_{self.ask}", default_closed=not self.ask)
        header.label(text="Overrides")
        names = ("set_range", "keep_time", "keep_place", "all_points", *(each.name for each in fields.options(Reading)))
        for name in (*names, "clip", "point_map") if body else ():
            body.prop(self, name, placeholder="Auto")

    def execute(self, context: bpy.types.Context) -> set[Any]:
        return self.start(context) if self.options.is_invoke else super().execute(context)

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        """In a window the bake is a step of its own, so that cancelling it does not lose what was read."""
        scene, at_once = context.scene, self.bake and (self.everyone or not self.options.is_invoke)
        with ExitStack() as undo:
            arrivals = yield from between(0, 1 - 0.5 * at_once, self._arrive(context, undo))
            for done, each in enumerate(arrivals if at_once else ()):
                job = baking.Job.of(each.armature, scene, each.armature.ikgat.takes[each.number])
                start, end = (0.5 + 0.5 * count / len(arrivals) for count in (done, done + 1))
                each.result = yield from between(start, end, baking.prepare(each.armature, scene, job))
                undo.callback(bpy.data.actions.remove, each.result.action)
            undo.pop_all()
        for each in arrivals:
            if each.armature:
                take_list.choose(each.armature, each.number)
            if self.set_range:
                timeline.set_range(scene, *each.frames)
            if each.result:
                baking.apply(each.armature, scene, each.result)
        if at_once:
            viewing.frame(arrivals[-1].armature)
            announce(self, arrivals[-1].armature)
        elif self.bake:
            bpy.ops.ikgat.bake_all("INVOKE_DEFAULT", True, only_new=True)

    def _arrive(self, context: bpy.types.Context, undo: ExitStack) -> Steps[list[_Arrival]]:
        """Read the files, and list a take for each on its character. `undo` takes back what this adds."""
        scene, armature, arrivals = context.scene, character(context), []
        if armature and self.bake:
            if reason := baking.hindrance(armature):
                raise RigError(reason)
            rigs.recognise(armatures.read(armature), armature.ikgat.bone_map())
        others = [each for each in context.view_layer.objects.selected if each.type == "ARMATURE" and each != armature]
        cast, paths = [each for each in (armature, *others) if armature and not each.library], list(self._paths())
        undo.callback(setattr, context.view_layer.objects, "active", context.view_layer.objects.active)
        for done, path in enumerate(paths):
            name, points, subjects = yield from between(done / len(paths), (done + 0.9) / len(paths), self._read(path))
            frames = takes.frames_of(points, scene, self.keep_time)[[0, -1]]
            collection = self._store(name, points, frames[0], path, scene)
            undo.callback(takes.remove, collection)
            for subject in subjects[len(cast) :] if self.bake else ():
                share = (done + 0.9) / len(paths)
                cast.append(
                    (yield from between(share, (done + 1) / len(paths), _add_mannequin(context, collection, subject)))
                )
                undo.callback(mannequin.remove, cast[-1])
            bodies = [
                armatures.for_baking(each, each.ikgat.bone_map()) for each in cast[: len(subjects)] if subjects[1:]
            ]
            scale = pipeline.travel_scale(points, Reading(**SETTLED), bodies) if bodies else 0.0
            arrivals += [] if cast else [_Arrival(timeline.extent(*frames))]
            for subject, each in zip(subjects, cast, strict=False):
                entry = self._list(each, collection, subject, scale, scene)
                arrivals.append(_Arrival(timeline.extent(*frames), each, len(each.ikgat.takes) - 1))
                undo.callback(each.ikgat.takes.remove, arrivals[-1].number)
                if self.set_range:
                    entry.scene_range = arrivals[-1].frames
        return arrivals

    def _paths(self) -> Iterator[Path]:
        """The files of one sequence are one take."""
        picked = [Path(self.directory, each.name) for each in self.files if each.name] or [Path(self.filepath)]
        passed: set[Path] = set()
        for path in sorted(Path(bpy.path.abspath(str(each))) for each in picked):
            if path not in passed:
                yield path
                passed.update(formats.sequence.frames(path).values())

    def _read(self, path: Path) -> Steps[tuple[str, Points, list[str]]]:
        """A name for the file's take, its points, and the subjects among them to bake."""
        yield 0.0
        points = (yield from tracking.read(path)) if video.is_video(path) else clips.read(path, self.clip)
        name = path.parent.name if path.is_file() and formats.sequence.frames(path) else path.name.removesuffix(".xz")
        name = Path(name).stem + f" {self.clip}" * bool(self.clip)
        if self.all_points:
            scale, turns = UNITS.get(self.unit) or points.unit, {} if points.rest else points.turns
            points = replace(points, turns=turns, kind=None)
            return name, replace(points, positions=points.positions * scale, unit=1.0) if scale else points, [""]
        point_map = point_maps.load(bpy.path.abspath(self.point_map)) if self.point_map else {}
        reading = Reading(**fields.values(self, Reading), point_map=point_map)
        try:
            own = points_of(to_landmarks(points, reading))
            if (self.everyone or points.camera) and len(found := everyone_in(points, reading)) > 1:
                chosen = list(found) if self.everyone else [people.chosen(points, reading)]
                return name, people.together(found), chosen  # Nobody is tracked twice.
            return name, own, [""]
        except SourceError as error:
            hint = " Import with All Points to do so." * isinstance(error, UnmappedError)
            raise SourceError(f"{path.name}: {error}{hint}") from error

    def _store(self, name: str, points: Points, start: float, path: Path, scene: bpy.types.Scene) -> Any:
        collection: Any = takes.add(name, points, start, scene, not self.all_points, self.keep_place or self.everyone)
        take = collection.ikgat
        take.filepath, take.levelled, take.together = str(path), self.level == "off", self.everyone
        if points.camera and self.mirror:
            collection[footage.MIRRORED] = True
        self.report({"INFO"}, f"Imported '{collection.name}': {points.times[-1] - points.times[0]:.2f} s")
        return collection

    def _list(self, armature: Any, collection: Any, subject: str, travel_scale: float, scene: Any) -> Any:
        if sources.of(armature).names:
            take_list.remember(armature, scene)
        entry = take_list.add(armature, collection, scene)
        entry.reading.subject, entry.name = subject, f"{collection.name} {subject}" * bool(self.everyone and subject)
        if travel_scale:
            entry.retargeting.travel_scale = travel_scale
        if self.level == "on":
            entry.reading.level = "on"
        return entry


class IKGAT_OT_add_mannequin(bpy.types.Operator):
    """Add a skinned character in the performer's proportions, ready to bake"""

    bl_idname = "ikgat.add_mannequin"
    bl_label = "Add Mannequin"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[Any]:
        active = character(context)
        take = (active and active.ikgat.source) or takes.latest(context)
        try:
            armature = finish(_add_mannequin(context, take))
        except IKGATError as error:
            return modal.refuse(self, error)
        armature.ikgat.source = take
        return {"FINISHED"}


class IKGAT_FH_points(bpy.types.FileHandler):
    bl_label = "Take (IK-GAT)"
    bl_import_operator = IKGAT_OT_import_points.bl_idname
    bl_file_extensions = ";".join((*formats.SUFFIXES, *formats.SCENES[:-1]))  # Blender opens a dropped .blend itself.

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return context.area is not None and context.area.type in {"VIEW_3D", "OUTLINER"}


def _add_mannequin(context: bpy.types.Context, take: Any, subject: str = "") -> Steps[bpy.types.Object]:
    """In the proportions of `take`'s performer. With no take, or one that still has to be mapped, in an adult's."""
    landmarks = None
    if take is not None:
        source, scene = sources.of_collection(take), context.scene
        frames = np.arange(scene.frame_start, scene.frame_end + 1.0) if (own := source.samples()) is None else own
        with suppress(SourceError):
            points = yield from between(0, 0.1, source.read(frames, scene))
            together = bool(source.take and source.take.together)
            settings = pipeline.Settings(source.reading(Reading(subject=subject)), together=together)
            landmarks = yield from between(0.1, 1, pipeline.prepare(points, settings))
    return mannequin.add(rigs.mannequin_for(landmarks), context)


def _menu_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator(
        IKGAT_OT_import_points.bl_idname, text="Video or Tracked Points (.mp4, .c3d, .trc, .csv, .json, ...)"
    )


CLASSES = (
    IKGAT_OT_import_points,
    IKGAT_OT_add_mannequin,
    IKGAT_FH_points,
)


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_menu_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(_menu_entry)
