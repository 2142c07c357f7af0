"""From a file to a take in the scene, and on to a baked character. File > Import, drag and drop, and the mannequin."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, StringProperty

from ... import ensemble, formats, pipeline, rigs
from ...core.errors import IKGATError, RigError, SourceError, UnmappedError
from ...core.motion import Points
from ...core.steps import finish
from ...landmarks import point_maps, points_of, to_landmarks
from ...landmarks.settings import UNITS, Reading
from .. import baking, fields, modal, viewing
from ..actions import mannequin, output, recordings, rest, take_list, takes
from ..scene import armature as armatures
from ..scene import captured, clips, sources
from .bake import announce
from .base import OnArmature, character

Overrides: Any = fields.mixin(Reading)
SUFFIXES = (*formats.SUFFIXES, *formats.SCENES)


@dataclass
class _Arrival:
    """A take on its way in."""

    collection: Any
    first: int
    last: int
    armature: Any = None
    travel_scale: float = 0.0
    result: baking.Result | None = None


class IKGAT_OT_import_points(bpy.types.Operator, Overrides):
    """Read takes from files: tracked points, or another skeleton's animation"""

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
        names = ("set_range", "keep_time", "all_points", *(each.name for each in fields.options(Reading)))
        for name in (*names, "clip", "point_map") if body else ():
            body.prop(self, name, placeholder="Auto")

    def execute(self, context: bpy.types.Context) -> set[Any]:
        try:
            with ExitStack() as undo:
                arrivals = self._prepare(context, undo)
                undo.pop_all()
        except IKGATError as error:
            return modal.refuse(self, error)
        for each in arrivals:
            self._adopt(each, context.scene)
        if self.bake and not arrivals[-1].result:
            bpy.ops.ikgat.bake_all("INVOKE_DEFAULT", True, only_new=True)  # A step of its own, with progress and Esc.
        elif self.bake:
            viewing.frame(arrivals[-1].armature)
            announce(self, arrivals[-1].armature)
        return {"FINISHED"}

    def _prepare(self, context: bpy.types.Context, undo: ExitStack) -> list[_Arrival]:
        """All that can fail. `undo` takes back what it adds."""
        scene, armature, arrivals = context.scene, character(context), []
        if armature and self.bake:
            if reason := baking.hindrance(armature):
                raise RigError(reason)
            rigs.recognise(armatures.read(armature), armature.ikgat.bone_map())
        others = [each for each in context.view_layer.objects.selected if each.type == "ARMATURE" and each != armature]
        cast = [armature, *others] if armature else []
        undo.callback(setattr, context.view_layer.objects, "active", context.view_layer.objects.active)
        for path in self._paths():
            people = self._read(path)
            for number, (name, points) in enumerate(people.items()):
                arrivals.append(arrival := self._add(name, points, path, scene))
                undo.callback(takes.remove, arrival.collection)
                if self.bake and number >= len(cast):
                    cast.append(_add_mannequin(context, arrival.collection, arrival.first, arrival.last))
                    undo.callback(mannequin.remove, cast[-1])
                arrival.armature = cast[number] if number < len(cast) else None
            if len(people) > 1 and cast:
                bodies = [armatures.for_baking(each, each.ikgat.bone_map()) for each in cast[: len(people)]]
                for arrival in arrivals[-len(people) :]:
                    arrival.travel_scale = ensemble.travel_scale(list(people.values()), bodies)
        for each in arrivals if self.bake and (self.everyone or not self.options.is_invoke) else ():
            job = baking.Job.of_take(each.armature, each.collection, each.first, each.last, each.travel_scale)
            each.result = finish(baking.prepare(each.armature, scene, job))
            undo.callback(bpy.data.actions.remove, each.result.action)
        return arrivals

    def _paths(self) -> Iterator[Path]:
        """The files of one sequence are one take."""
        picked = [Path(self.directory, each.name) for each in self.files if each.name] or [Path(self.filepath)]
        passed: set[Path] = set()
        for path in sorted(Path(bpy.path.abspath(str(each))) for each in picked):
            if path not in passed:
                yield path
                passed.update(formats.sequence.frames(path).values())

    def _read(self, path: Path) -> dict[str, Points]:
        """Each take in the file, by its name."""
        points = clips.read(path, self.clip)
        name = path.parent.name if path.is_file() and formats.sequence.frames(path) else path.name.removesuffix(".xz")
        name = Path(name).stem + f" {self.clip}" * bool(self.clip)
        if self.all_points:
            scale, turns = UNITS.get(self.unit) or points.unit, {} if points.rest else points.turns
            points = replace(points, turns=turns, kind=None)
            return {name: replace(points, positions=points.positions * scale, unit=1.0) if scale else points}
        point_map = point_maps.load(bpy.path.abspath(self.point_map)) if self.point_map else {}
        reading = Reading(**fields.values(self, Reading), point_map=point_map)
        try:
            if self.everyone:
                return {f"{name} {who}".strip(): own for who, own in ensemble.split(points, reading).items()}
            return {name: points_of(to_landmarks(points, reading))}
        except SourceError as error:
            hint = " Import with All Points to do so." * isinstance(error, UnmappedError)
            raise SourceError(f"{path.name}: {error}{hint}") from error

    def _add(self, name: str, points: Points, path: Path, scene: bpy.types.Scene) -> _Arrival:
        frames = takes.frames_of(points, scene, self.keep_time)
        collection: Any = takes.add(name, points, frames[0], scene, understood=not self.all_points)
        collection.ikgat.filepath, collection.ikgat.levelled = str(path), self.everyone or self.level == "off"
        self.report({"INFO"}, f"Imported '{collection.name}': {points.times[-1] - points.times[0]:.2f} s")
        return _Arrival(collection, math.floor(frames[0] + 1e-3), math.floor(frames[-1] + 1e-3))

    def _adopt(self, arrival: _Arrival, scene: bpy.types.Scene) -> None:
        if (armature := arrival.armature) and not armature.library:
            if sources.of(armature).names:
                take_list.remember(armature, scene)
            armature.ikgat.source = arrival.collection
            if arrival.travel_scale:
                armature.ikgat.retargeting.travel_scale = arrival.travel_scale
            if self.level == "on":
                armature.ikgat.reading.level = "on"
        if self.set_range:
            scene.frame_start, scene.frame_end = max(arrival.first, 0), max(arrival.last, 0)
            scene.frame_current = min(max(scene.frame_current, scene.frame_start), scene.frame_end)
        if arrival.result:
            baking.apply(armature, scene, arrival.result)


class IKGAT_OT_add_mannequin(bpy.types.Operator):
    """Add a skinned character in the performer's proportions, ready to bake"""

    bl_idname = "ikgat.add_mannequin"
    bl_label = "Add Mannequin"
    bl_options = {"UNDO"}

    def execute(self, context: bpy.types.Context) -> set[Any]:
        active = character(context)
        take = (active and active.ikgat.source) or takes.latest(context)
        try:
            armature = _add_mannequin(context, take, context.scene.frame_start, context.scene.frame_end)
        except IKGATError as error:
            return modal.refuse(self, error)
        armature.ikgat.source = take
        return {"FINISHED"}


class IKGAT_OT_use_take(OnArmature, bpy.types.Operator):
    """Follow the take that was imported last"""

    bl_idname = "ikgat.use_take"
    bl_label = "Use Take"
    bl_options = {"UNDO", "INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[Any]:
        character(context).ikgat.source = takes.latest(context)
        return {"FINISHED"}


class IKGAT_OT_delete_take(OnArmature, bpy.types.Operator):
    """Remove the take from this character with its bake and, if it was imported, with all its points"""

    bl_idname = "ikgat.delete_take"
    bl_label = "Delete Take"

    def execute(self, context: bpy.types.Context) -> set[Any]:
        armature = character(context)
        if (entry := take_list.current(armature.ikgat)) is None:
            return modal.refuse(self, "There is no take to delete.")
        source, action = entry.source, entry.action
        if action and armature.animation_data and armature.animation_data.action == action:
            output.go_home(armature)
            rest.reset(armature, rest.animated(armature))
        take_list.forget(armature)
        if output.is_as_baked(action) and not action.library:  # One that was edited by hand is the user's work.
            bpy.data.actions.remove(action)
        shared = any(each.source == source for other in bpy.data.objects if other.pose for each in other.ikgat.takes)
        if source and source.ikgat.version and not source.library and not shared:
            recordings.forget(source.ikgat.recording)
            takes.remove(source)
        return {"FINISHED"}


class IKGAT_OT_make_empties(OnArmature, bpy.types.Operator):
    """Turn the take's points into keyed empties, to edit by hand. Image landmarks and bone rotations are lost"""

    bl_idname = "ikgat.make_empties"
    bl_label = "Make Empties"

    def execute(self, context: bpy.types.Context) -> set[Any]:
        if captured.load(source := character(context).ikgat.source) is None:
            return modal.refuse(self, "The source is no imported take, or is empties already.")
        takes.make_empties(source, context.scene)
        return {"FINISHED"}


class IKGAT_FH_points(bpy.types.FileHandler):
    bl_label = "Take (IK-GAT)"
    bl_import_operator = IKGAT_OT_import_points.bl_idname
    bl_file_extensions = ";".join((*formats.SUFFIXES, *formats.SCENES[:-1]))  # Blender opens a dropped .blend itself.

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return context.area is not None and context.area.type in {"VIEW_3D", "OUTLINER"}


def _add_mannequin(context: bpy.types.Context, take: Any, first: int, last: int) -> bpy.types.Object:
    """In the proportions of `take`'s performer. With no take, or one that still has to be mapped, in an adult's."""
    landmarks = None
    if take is not None:
        source = sources.of_collection(take)
        frames = source.frames(first, last)
        if len(frames) and not source.fault:
            points = finish(source.read(frames, context.scene))
            with suppress(SourceError):
                landmarks = finish(pipeline.prepare(points, pipeline.Settings(source.reading(Reading()))))
    return mannequin.add(rigs.mannequin_for(landmarks), context)


def _menu_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator(IKGAT_OT_import_points.bl_idname, text="Tracked Points (.c3d, .trc, .csv, .json, .npy, ...)")


CLASSES = (
    IKGAT_OT_import_points,
    IKGAT_OT_add_mannequin,
    IKGAT_OT_use_take,
    IKGAT_OT_delete_take,
    IKGAT_OT_make_empties,
    IKGAT_FH_points,
)


def register() -> None:
    bpy.types.TOPBAR_MT_file_import.append(_menu_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(_menu_entry)
