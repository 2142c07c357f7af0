"""What the programs that people have really send."""

import numpy as np
import pytest

from blender_ikgat import live
from blender_ikgat.core import roles, rotation
from blender_ikgat.estimators.vr.tracking import worn_by
from blender_ikgat.live import protocols
from blender_ikgat.live.protocols import UNITY
from blender_ikgat.live.tape import Tape
from tests.estimators.vr import takes
from tests.estimators.vr.takes import SIX
from tests.rigs.takes import heads, retargeted, turn_of

from . import senders
from .osc import bundle, message, point, send
from .senders import MOTION, RIG, WALK, bones, vmc


def followed(listener, *datagrams):
    send(listener, *datagrams)
    solver = live.Solver(RIG)
    return heads(RIG, solver.step(listener.poll())), solver.pose


@pytest.mark.parametrize("offsets", [True, False])
def test_vmc_bones_drive_the_rig_with_its_fingers(listener, offsets):
    at, truth = followed(listener, bones(5, offsets))[0], heads(RIG, MOTION)
    for role in ("head", "left_foot", "right_hand", *["right_index3"] * offsets):
        assert at[role][0] == pytest.approx(truth[role][5], abs=0.015), role
    assert str(listener.stream) == "Hearing 52 VMC bones. Ignoring /VMC/Ext/Blend/Apply."


def test_slimevrs_serials_need_no_calibration(listener):
    serials, points = ("HEAD", "LEFT_HAND", "RIGHT_HAND", "WAIST", "LEFT_FOOT", "RIGHT_FOOT"), worn_by(WALK, SIX)
    sent = zip(serials, points.positions[5], points.turns.values(), strict=True)
    at, _ = followed(listener, *(vmc("Tra", f"human://{name}", place, turns[5]) for name, place, turns in sent))
    assert at["hips"][0] == pytest.approx(WALK.hips[5], abs=2e-3)


@pytest.mark.parametrize("head", [True, False])
def test_vrchats_trackers_give_a_body_with_no_hands_and_say_so(listener, head):
    worn = ("right_ankle", "pelvis", "left_knee", "left_ankle", "chest", "right_knee")
    points = worn_by(WALK, worn)
    sent = [
        message(address, *arguments)
        for number, role in enumerate(worn, 1)
        for address, arguments in protocols.write(
            "vrchat", role, points.positions[8, number - 1], points.turns[role][8], number
        )
    ]
    truth = WALK.positions()[8]
    sent += [message("/tracking/trackers/head/position", *(truth[WALK.body.index("head")] @ UNITY).tolist())] * head
    at, pose = followed(listener, *sent)
    for role in ("hips", "left_foot", "right_foot"):
        assert at[role][0] == pytest.approx(truth[WALK.body.index(role)], abs=0.03), role
    assert any("no tracker on the left hand or the right hand" in note.text for note in pose.notes)


def test_of_two_messages_for_a_point_in_a_bundle_the_later_counts(listener):
    send(listener, bundle(0, point("head", 1.0), point("head", 2.0)))
    assert listener.poll().positions[0, 0, 0] == 2


def test_a_tape_keeps_every_frame_of_an_avatar_at_its_own_pace():
    tape = Tape()
    for last in range(0, len(WALK), 7):
        tape.add(last / 30, [bones(frame) for frame in range(max(last - 6, 0), last + 1)])
    kept = tape.points()
    assert kept.kind == "skeleton" and kept.times == pytest.approx(WALK.times, abs=1e-4)
    assert kept.positions[:, kept.names.index("Head")] == pytest.approx(heads(RIG, MOTION)["head"], abs=1e-4)


LIMBS = ("hips", "chest", "head", *(role for limb in roles.LIMBS for role in limb))
CROUCH = retargeted(takes.lowered(60, 0.2, 0.4, 0.6), RIG, lock_feet=False)


def played(listener, frames):
    """The keys after each frame's datagrams, at 30 frames a second. A poll that gives nothing leaves the last."""
    solver, motions = live.Solver(RIG), []
    for number, datagrams in enumerate(frames):
        send(listener, *datagrams)
        points = listener.poll(number / 30)
        motions.append(motions[-1] if points is None else solver.step(points))
    return motions


def degrees_out(motion, truth, frame, bones=LIMBS):
    turns = [[turn_of(RIG, each, RIG.roles[role])[0] for role in bones] for each in (motion, truth[frame : frame + 1])]
    return np.degrees(rotation.distance(*np.array(turns))).max()


@pytest.mark.parametrize("hips", ["no avatar", "anchored", "under the head"])
def test_slimevr_with_no_headset_drives_the_rig_by_its_bones_and_stands_it_on_the_floor(listener, hips):
    motions = played(listener, [senders.slimevr(CROUCH, frame, hips) for frame in (0, 30, 59)])
    assert degrees_out(motions[-1], CROUCH, 59) < 2
    assert [heads(RIG, motion)["left_foot"][0, 2] for motion in motions] == pytest.approx([0.08] * 3, abs=0.01)


@pytest.mark.parametrize("numbers", [(1, 2, 3), (1, 2, 3, 4, 5, 6)])
def test_slimevrs_vrchat_output_with_no_headset_gives_a_body_on_the_floor(listener, numbers):
    at = heads(RIG, played(listener, [senders.slimevr_vrchat(CROUCH, frame, numbers) for frame in range(60)])[-1])
    truth = heads(RIG, CROUCH)
    for role in ("head", "hips", "left_foot", "right_foot"):
        assert at[role][0] == pytest.approx(truth[role][59] - truth["head"][59] * (1, 1, 0), abs=0.03), role


def test_the_head_rotation_of_a_reset_expires_live_and_in_a_recording(listener):
    turning, listener.tape = retargeted(takes.turning(70, 1.5), RIG, lock_feet=False), Tape()
    frames = [senders.slimevr_vrchat(turning, frame, (1, 2, 3), headset=True) for frame in range(70)]
    frames[3].append(message("/tracking/trackers/head/rotation", 0.0, 0.0, 0.0))
    assert degrees_out(played(listener, frames)[-1], turning, 69, ["head"]) < 2
    head = live.Solver(RIG).take(listener.tape.points()).turns["head"]
    assert np.isfinite(head).all() and rotation.heading(head[-1]) == pytest.approx(1.5, abs=0.01)


def test_virtual_motion_capture_in_vr_drives_the_rig_by_its_bones_unless_devices_are_asked_for(listener):
    (motion,) = played(listener, [senders.virtual_motion_capture(5)])
    assert degrees_out(motion, MOTION, 5) < 1 and "Ignoring 3 points" in str(listener.stream)
    listener.stream.prefers_devices = True
    assert set(listener.stream.frame(0.0).names) == {"head", "LHR-LEFT", "LHR-RIGHT"}


def test_slimevr_with_controllers_sends_no_arms_and_is_followed_by_its_devices(listener):
    at = heads(RIG, played(listener, [senders.slimevr(MOTION, 5, "anchored", in_vr=True)])[0])
    for role in ("head", "hips", "left_hand", "right_foot"):
        assert at[role][0] == pytest.approx(heads(RIG, MOTION)[role][5], abs=0.01), role


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("motion", [MOTION, CROUCH[40:]], ids=["walk", "crouch"])
def test_the_original_bones_of_vrm_1_give_the_same_pose(listener, motion, seed):
    axes = senders.original_axes(seed)
    motions = played(listener, [[bundle(1, *senders.bone_messages(motion, frame, axes))] for frame in (5, 12)])
    assert degrees_out(motions[-1], motion, 12, [role for role in LIMBS if "foot" not in role]) < 1
    assert degrees_out(motions[-1], motion, 12, ["left_foot", "right_foot"]) < 6
    assert heads(RIG, motions[-1])["left_index3"][0] == pytest.approx(heads(RIG, motion)["left_index3"][12], abs=0.01)


def test_xr_animators_thumb_starts_at_its_metacarpal(listener):
    (motion,) = played(listener, [senders.xr_animator(5)])
    assert degrees_out(motion, MOTION, 5, (*LIMBS, *roles.both("thumb1", "thumb2", "thumb3"))) < 1


def test_an_avatar_that_xr_animator_hides_holds_still_live_and_in_a_recording(listener):
    listener.tape = Tape()
    motions = played(listener, [senders.xr_animator(frame, lost=4 <= frame < 8) for frame in range(10)])
    assert motions[7] is motions[3] and degrees_out(motions[9], MOTION, 9) < 1
    kept = listener.tape.points()
    assert kept.times * 30 == pytest.approx([0, 1, 2, 3, 8, 9], abs=0.01) and kept.positions[..., 2].min() > -0.05


def test_another_avatar_is_measured_afresh(listener):
    other = senders.bone_messages(MOTION, 6, senders.original_axes(0))
    assert (
        degrees_out(played(listener, [senders.bone_messages(MOTION, 5), other])[-1], MOTION, 6, ["left_hand", "head"])
        < 1
    )


@pytest.mark.parametrize("sender", senders.NOT_OSC)
def test_packets_that_are_not_osc_are_named_as_such(listener, sender):
    send(listener, senders.NOT_OSC[sender])
    assert listener.poll(0.0) is None and "they are not OSC" in str(listener.stream)
    send(listener, point("a", 1.0))
    assert listener.poll(1.0) and str(listener.stream) == "Hearing 1 points. Ignoring packets that are not OSC."
