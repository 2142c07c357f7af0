import socket
import time
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

import blender_ikgat
from blender_ikgat import cli, live
from blender_ikgat.addon import compat
from blender_ikgat.addon.live import feeds, panels, running, session
from blender_ikgat.addon.scene import captured
from blender_ikgat.core import rotation
from blender_ikgat.estimators.vr.tracking import worn_by
from blender_ikgat.landmarks import to_landmarks
from blender_ikgat.landmarks.settings import Reading
from blender_ikgat.live import listener
from tests.estimators.vr import takes
from tests.estimators.vr.takes import SIX
from tests.live import osc, senders
from tools import synthetic

WALK = synthetic.walk(1.0)


@pytest.fixture(autouse=True)
def stopped(monkeypatch):
    monkeypatch.setattr(listener, "BUDGET_SECONDS", 5.0)  # A busy machine must not make a poll drop what is sent.
    monkeypatch.setattr(session, "REVIEW_SECONDS", 0.0)
    # The tests set the receiver's clock, so the sender's must not run either.
    monkeypatch.setattr("blender_ikgat.live.sender.time", SimpleNamespace(**vars(time) | {"time": lambda: 2e9}))
    yield
    running.stop()


@pytest.fixture
def port():
    with live.Listener(0) as probe:
        return probe.port


@pytest.fixture
def listening(add_armature, port):
    armature = add_armature()
    armature.ikgat_live.input, armature.ikgat_live.port = "osc", port
    return armature


@pytest.fixture
def tracked(add_armature, add_empties):
    armature = add_armature()
    armature.ikgat.source = add_empties(worn_by(WALK))
    return armature


def where(armature, bone):
    return np.array(armature.matrix_world @ armature.pose.bones[bone].head)


def is_free(port):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def ticked():
    running.tick()
    bpy.context.view_layer.update()


@pytest.mark.parametrize(("source", "tolerance"), [(synthetic.points_of(WALK), 0.03), (worn_by(WALK), 1e-3)])
@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY"])
def test_the_rig_follows_the_timeline_with_no_keys(add_armature, add_empties, played, source, tolerance, mode):
    armature = add_armature()
    armature.ikgat.source = add_empties(source)
    for bone in armature.pose.bones:
        bone.rotation_mode = mode
    actions = len(bpy.data.actions)
    bpy.ops.ikgat.start_live()
    hand = played(armature)["left_hand"][:, :3, 3]
    assert rotation.length(hand - takes.at(WALK, "left_hand")).max() < tolerance
    assert len(bpy.data.actions) == actions and armature.animation_data is None


def test_the_rig_follows_an_empty_that_is_moved(tracked):
    empty = bpy.data.objects["left_wrist"]
    empty.animation_data_clear()
    bpy.ops.ikgat.start_live()
    empty.location = (0.4, -0.2, 1.1)
    bpy.context.view_layer.update()
    ticked()
    assert np.allclose(where(tracked, "left_hand"), empty.location, atol=1e-3)


def test_stopping_gives_back_pose_and_action(tracked, scene):
    tracked.pose.bones["head"].keyframe_insert("location")
    tracked.pose.bones["left_hand"].rotation_quaternion = (0, 1, 0, 0)
    action = tracked.animation_data.action
    bpy.ops.ikgat.start_live()
    scene.frame_set(5)
    assert np.allclose(where(tracked, "head"), takes.at(WALK, "head")[4], atol=1e-3)
    bpy.ops.ikgat.stop_live()
    assert (
        tracked.animation_data.action == action and not action.use_fake_user and compat.playing(tracked.animation_data)
    )
    assert tuple(tracked.pose.bones["left_hand"].rotation_quaternion) == (0, 1, 0, 0)
    assert not any(tracked.pose.bones["hips"].location) and not bpy.app.timers.is_registered(running.tick)


def test_a_file_that_is_saved_while_live_keeps_its_action(tracked, scene, tmp_path):
    tracked.pose.bones["head"].keyframe_insert("location")
    bpy.ops.ikgat.start_live()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "live.blend"))
    scene.frame_set(5)
    assert np.allclose(where(tracked, "head"), takes.at(WALK, "head")[4], atol=1e-3)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "live.blend"))
    assert running.session is None and bpy.data.objects["Rig"].animation_data.action


def test_record_keeps_what_was_shown_as_a_take(tracked, played):
    bpy.ops.ikgat.record()
    shown = played(tracked)
    bpy.ops.ikgat.record()
    assert tuple(tracked.animation_data.action.frame_range) == (1, 30) and tracked.ikgat.source.name == "Recording"
    bpy.ops.ikgat.bake()
    again = played(tracked)
    assert max(np.abs(again[bone] - shown[bone]).max() for bone in ("head", "left_hand", "right_hand")) < 1e-3


def test_every_frame_of_a_fast_stream_is_kept_however_slowly_the_window_redraws(listening, port):
    fast = worn_by(synthetic.walk(1.0, 120), fps=120)
    bpy.ops.ikgat.record()
    with live.Sender(to_landmarks(fast, Reading()), "vmc", port) as sender:
        for frame in range(120):
            sender.send(frame)
            if frame % 10 == 0:
                running.session.feed.clock = lambda frame=frame: frame / 120
                running.tick()
    running.session.feed.clock = lambda: 119 / 120
    bpy.ops.ikgat.stop_live()
    kept = captured.load(listening.ikgat.source)
    assert kept.positions[:, kept.names.index("head")] == pytest.approx(fast.positions[:, 0], abs=1e-4)
    assert kept.times == pytest.approx(fast.times, abs=1e-3)


def test_an_undo_loses_no_recording_and_live_mode_goes_on(listening, port):
    bpy.ops.ed.undo_push()
    for _ in range(2):
        bpy.ops.ikgat.record()
        with live.Sender(to_landmarks(worn_by(WALK), Reading()), port=port) as sender:
            for frame in range(30):
                running.session.feed.clock = lambda frame=frame: frame / 30
                sender.send(frame)
                running.tick()
        bpy.ops.ikgat.record()
        bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    running.tick()
    entries = bpy.data.objects["Rig"].ikgat.takes
    assert running.session and [bool(entry.source and entry.action) for entry in entries] == [True, True]


def record_walk(port, between):
    """Sends the walk at 30 frames a second. `between(frame)` runs before each poll."""
    bpy.ops.ikgat.record()
    feed = running.session.feed
    with live.Sender(to_landmarks(worn_by(WALK), Reading()), port=port) as sender:
        for frame in range(30):
            feed.clock = lambda frame=frame: frame / 30
            sender.send(frame)
            between(frame)
            running.tick()
    running.stop()
    (take,) = [each for each in bpy.data.collections if each.ikgat.recording]
    return captured.load(take)


@pytest.mark.parametrize("loss", ["undo", "delete"])
def test_a_recording_outlasts_its_character(add_armature, port, loss):
    bpy.ops.ed.undo_push()
    armature = add_armature()
    armature.ikgat_live.input, armature.ikgat_live.port = "osc", port
    bpy.ops.ed.undo_push()
    lose = bpy.ops.ed.undo if loss == "undo" else lambda: bpy.data.objects.remove(armature)
    kept = record_walk(port, lambda frame: frame == 27 and lose())
    assert "Rig" not in bpy.data.objects
    assert kept.positions[:, kept.names.index("head")] == pytest.approx(takes.at(WALK, "head")[:28], abs=1e-4)


def test_a_recording_goes_on_in_edit_mode(listening, port):
    def between(frame):
        assert frame < 2 or running.session.feed.listener.tape._times[-1] == (frame - 1) / 30
        bpy.ops.object.mode_set(mode="EDIT" if frame < 29 else "OBJECT")

    assert record_walk(port, between).times == pytest.approx(WALK.times, abs=1e-3)


def test_a_bake_or_a_deletion_ends_live_mode(tracked):
    bpy.ops.ikgat.start_live()
    bpy.ops.ikgat.bake()
    action = tracked.animation_data.action
    ticked()
    assert running.session is None and tracked.animation_data.action == action
    bpy.ops.ikgat.start_live()
    bpy.data.objects.remove(tracked)
    assert running.tick() is None


def test_settings_that_do_not_work_are_shown_until_they_are_mended(tracked, scene):
    bpy.ops.ikgat.start_live()
    tracked.ikgat.bones.head.bone = "No such bone"
    ticked()
    scene.frame_set(2)
    assert "No such bone" in running.session.fault
    tracked.ikgat.bones.head.bone = ""
    ticked()
    scene.frame_set(3)
    assert not running.session.fault and np.allclose(where(tracked, "head"), takes.at(WALK, "head")[2], atol=1e-3)


def test_with_no_source_it_does_not_start(add_armature):
    add_armature()
    with pytest.raises(RuntimeError, match="Choose the points"):
        bpy.ops.ikgat.start_live()
    assert running.session is None


@pytest.mark.parametrize("protocol", ["points", "vmc", "vrchat"])
def test_the_rig_follows_the_stream_command(listening, port, tmp_path, protocol):
    path = takes.write_csv(worn_by(WALK), tmp_path / "take.csv")
    assert is_free(port)
    bpy.ops.ikgat.start_live()
    assert cli.main(["stream", str(path), "--port", str(port), "--protocol", protocol, "--speed", "50"]) == 0
    ticked()
    assert np.allclose(where(listening, "right_hand"), takes.at(WALK, "right_hand")[-1], atol=1e-3)


def test_a_stream_is_recorded_from_the_playhead(listening, port, scene):
    scene.frame_set(10)
    bpy.ops.ikgat.record()
    with live.Sender(to_landmarks(worn_by(WALK), Reading()), port=port) as sender:
        for frame in range(30):
            running.session.feed.clock = lambda frame=frame: frame / 30
            sender.send(frame)
            running.tick()
    bpy.ops.ikgat.stop_live()
    scene.frame_set(39)
    assert tuple(listening.animation_data.action.frame_range) == (10, 39)
    assert np.allclose(where(listening, "head"), takes.at(WALK, "head")[-1], atol=1e-3)


@pytest.mark.parametrize("ending", ["stop", "load", "disable"])
def test_the_port_is_closed(listening, port, ending):
    bpy.ops.ikgat.start_live()
    assert not is_free(port)
    if ending == "stop":
        bpy.ops.ikgat.stop_live()
    elif ending == "load":
        bpy.ops.wm.read_homefile(use_empty=True)
    else:
        blender_ikgat.unregister()
        blender_ikgat.register()
    assert is_free(port) and not bpy.app.timers.is_registered(running.tick)
    assert running._on_frame not in bpy.app.handlers.frame_change_post


def test_a_port_in_use_is_named(listening, port):
    with live.Listener(port), pytest.raises(RuntimeError, match=f"Port {port} is in use"):
        bpy.ops.ikgat.start_live()
    assert running.session is None


def test_online_access_is_heeded_for_any_address_but_loopback(listening, port, monkeypatch):
    def on_loopback(port, host):
        opened = live.Listener(port)
        opened.host = host
        return opened

    monkeypatch.setattr(feeds, "Listener", on_loopback)
    system, listening.ikgat_live.host = bpy.context.preferences.system, "0.0.0.0"
    system.use_online_access = False
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        bpy.ops.ikgat.start_live()
    system.use_online_access = True
    bpy.ops.ikgat.start_live()
    assert running.tick()
    system.use_online_access = False
    assert running.tick() is None and is_free(port)


def test_the_panel_says_that_what_arrives_is_not_osc(listening):
    bpy.ops.ikgat.start_live()
    osc.send(running.session.feed.listener, senders.NOT_OSC["mocopi"])
    ticked()
    ((text, _),) = panels.status(running.session)
    assert "not OSC" in text and "VMC" in text


def test_a_sender_of_bones_and_devices_is_followed_by_its_devices_once_they_are_calibrated(listening, tmp_path):
    points = takes.strapped(worn_by(takes.standing(1, arms_down=False)))
    worn = zip(("Hmd", "Con", "Con"), points.names, points.positions[0], points.turns.values(), strict=True)
    devices = [senders.vmc(kind, name, at, turns[0]) for kind, name, at, turns in worn]

    def hand():
        osc.send(running.session.feed.listener, senders.bones(5), *devices)
        ticked()
        return where(listening, "left_hand")

    listening.ikgat_live.countdown = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "vr.blend"))
    bpy.ops.ikgat.start_live()
    assert hand() == pytest.approx(takes.at(senders.WALK, "left_hand")[5], abs=0.02)
    bpy.ops.ikgat.calibrate()
    assert hand() == pytest.approx((0.72, 0, 1.43), abs=0.02)


def test_a_clash_is_refused_and_recalibrating_needs_no_restart(listening, port, tmp_path):
    def show(points):
        with live.Sender(to_landmarks(points, Reading(handedness="right")), "vrchat", port) as sender:
            sender.send(0)
        ticked()

    listening.ikgat_live.countdown, listening.ikgat.solving.calibration = 0, ""
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "vr.blend"))
    bpy.ops.ikgat.start_live()
    started, points = running.session, worn_by(takes.standing(2, arms_down=False), SIX)
    points.positions[:] *= 0.8
    clashing = worn_by(takes.standing(2, arms_down=False), SIX)
    clashing.positions[:, 3] = clashing.positions[:, 0]
    show(clashing)
    with pytest.raises(RuntimeError, match="head and tracker1 are both assigned to the head"):
        bpy.ops.ikgat.calibrate()
    for size in (1.0, 1.3):
        points.positions[:] *= size
        show(points)
        assert abs(where(listening, "head")[2] - 1.58) > 0.1
        bpy.ops.ikgat.calibrate()
        show(points)
        assert running.session is started and where(listening, "head")[2] == pytest.approx(1.58, abs=1e-3)
    assert [path.name for path in tmp_path.glob("*.json")] == ["vr-calibration-1.json"]


def test_empties_are_calibrated_and_baked(add_armature, add_empties, tmp_path, scene):
    armature, pose = add_armature(), takes.standing(10, arms_down=False)
    pose.hips[5:, 0] += 0.1
    armature.ikgat.source = add_empties(takes.strapped(worn_by(pose, SIX)))
    other = tmp_path / "other.json"
    other.write_text("{}")
    armature.ikgat.solving.calibration = str(other)
    with pytest.raises(RuntimeError, match="not overwritten"):
        bpy.ops.ikgat.calibrate()
    armature.ikgat.solving.calibration = str(tmp_path / "user.json")
    bpy.ops.ikgat.calibrate()
    bpy.ops.ikgat.bake()
    scene.frame_set(10)
    assert np.allclose(where(armature, "left_foot"), takes.at(pose, "left_foot")[-1], atol=0.005)
