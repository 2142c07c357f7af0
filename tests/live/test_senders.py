"""What the programs that people have really send."""

import numpy as np
import pytest

from blender_ikgat import live, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import UP, default_body
from blender_ikgat.estimators.vr.tracking import worn_by
from blender_ikgat.live import avatar, protocols
from blender_ikgat.live.protocols import UNITY
from blender_ikgat.live.tape import Tape
from tests.estimators.vr.takes import SIX
from tests.rigs.takes import heads, retargeted
from tools import synthetic

from .osc import bundle, message, point, send

RIG = rigs.rig_of(default_body(), fingers=True)
WALK = synthetic.walk(0.5, heading=0.8)
MOTION = retargeted(WALK, RIG, hand_pose="fist", lock_feet=False)


def vmc(kind, name, position, turn):
    quaternion = np.roll(rotation.to_quaternion(UNITY.T @ turn @ UNITY), -1)
    return message(f"/VMC/Ext/{kind}/Pos", name, *(position @ UNITY).tolist(), *quaternion.tolist())


def bones(frame, offsets=True):
    """The walk with closed fists, under a root that is turned and moved."""
    world, root = MOTION.play(RIG)[frame], (rotation.about(UP, 1.0), np.array([0.5, 0.2, 0]))
    turns = world[:, :3, :3] @ np.linalg.inv(RIG.rest[:, :3, :3])
    found = [vmc("Root", "root", root[1], root[0]), message("/VMC/Ext/Blend/Apply")]
    for name, role in avatar.ROLES.items():
        bone = RIG.index(RIG.roles[role])
        turn, at = root if role == "hips" else (turns[RIG.parents[bone]], world[RIG.parents[bone], :3, 3])
        found.append(
            vmc("Bone", name, (world[bone, :3, 3] - at) @ turn * (offsets or role == "hips"), turn.T @ turns[bone])
        )
    return bundle(0, *found)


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
    roles = ("right_ankle", "pelvis", "left_knee", "left_ankle", "chest", "right_knee")
    points = worn_by(WALK, roles)
    sent = [
        message(address, *arguments)
        for number, role in enumerate(roles, 1)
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
