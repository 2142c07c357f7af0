from dataclasses import replace

import numpy as np
import pytest

from blender_ikgat import rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import IKGATError
from blender_ikgat.core.motion import Motion
from blender_ikgat.core.skeleton import UP, Rig, default_body
from blender_ikgat.edits.settings import Retargeting
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.fitting import retarget
from blender_ikgat.ik import joint_limits
from blender_ikgat.posing import Handle, Joint, Poser
from blender_ikgat.posing.methods import QUICK_STEPS, SOLVERS
from tests.rigs.builds import BUILDS, build, placed
from tools import synthetic

RIG = rigs.rig_of(default_body())
FEET = ("left_foot", "right_foot")
LOCKED = (0.0, 0.0)


def matrix(motion, role, rig=RIG):
    return motion.play(rig)[:, rig.index(rig.roles[role])]


def at(motion, role, rig=RIG):
    return matrix(motion, role, rig)[:, :3, 3]


def moved(poser, name, by):
    return {name: Handle(poser.handle(name).position + by)}


def walking(rig=RIG, **settings):
    walk = synthetic.walk(2, body=rigs.body_of(rig), heading=2)
    return retarget(walk, synthetic.landmarks_of(walk), rig, Retargeting(**settings))


def tail(count=5):
    rest = np.tile(np.eye(4), (count, 1, 1))
    rest[:, 1, 3] = 0.2 * np.arange(count)
    names = tuple(f"tail{number}" for number in range(count))
    return Rig(names, tuple(range(-1, count - 1)), rest), dict.fromkeys(names, 0.2)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_dragged_hand_follows_smoothly_and_the_feet_stay(solver):
    poser = Poser(RIG, settings=Solving(solver))
    start, path = poser.handle("left_hand").position, np.linspace(0, 1, 15)[:, None] * (-0.4, -0.35, -0.2)
    motions = [poser.solve({"left_hand": Handle(start + by)}, FEET).motion for by in path]
    assert np.allclose(at(motions[-1], "left_hand"), start + path[-1], atol=1e-3)
    assert np.allclose(matrix(motions[-1], "left_foot"), RIG.rest[RIG.index(RIG.roles["left_foot"])], atol=5e-3)
    turns = np.concatenate([rigs.pose_of(RIG, motion).turns for motion in motions])
    assert rotation.distance(turns[1:], turns[:-1]).max() < 0.5
    assert joint_limits.excess(default_body(), turns).max() < 1e-4


@pytest.mark.parametrize("solver", SOLVERS)
def test_lowering_the_hips_bends_straight_knees_forwards(solver):
    poser = Poser(RIG, settings=Solving(solver))
    posed = poser.solve(moved(poser, "hips", (0, 0, -0.2)), FEET)
    assert not posed.unreached
    assert at(posed.motion, "left_shin")[0, 1] < -0.15


@pytest.mark.parametrize("kind", BUILDS)
def test_any_rig_anywhere_is_posed_from_a_frame_of_its_take(kind):
    rig = rigs.recognise(placed(build(kind, droop=40)[0], turn=(0, 0, 2), scale=0.5, shift=(3, 1, 2)))
    take = walking(rig, root_motion="root" if "root" in rig.roles else "hips")
    poser, wanted = Poser(rig, take, 40), at(take, "left_hand", rig)[40] + (0.1, 0.05, 0.2)
    posed = poser.solve({"left_hand": Handle(wanted)}, FEET)
    assert np.allclose(at(posed.motion, "left_hand", rig), wanted, atol=1e-3)
    assert np.allclose(at(posed.motion, "left_foot", rig), at(take, "left_foot", rig)[40], atol=1e-3)


def test_grabbing_a_handle_moves_nothing_even_beyond_the_human_range():
    take = walking()
    take.rotations[RIG.roles["head"]][:] = (0, 0, 1, 0)
    poser = Poser(RIG, take, 7)
    posed = poser.solve(moved(poser, "left_hand", (0, 0, 0)), FEET)
    assert np.allclose(posed.motion.play(RIG)[0], take.play(RIG)[7], atol=2e-3)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("role", ["head", "left_hand", "right_foot"])
def test_a_handle_sets_its_bones_orientation(solver, role):
    poser = Poser(RIG, settings=Solving(solver))
    now = poser.handle(role)
    wanted = rotation.from_vector(np.array([0.3, 0.1, 0.3])) @ now.rotation
    posed = poser.solve({role: Handle(now.position, wanted)})
    assert not posed.unreached and np.allclose(matrix(posed.motion, role)[0, :3, :3], wanted, atol=5e-3)


@pytest.mark.parametrize("solver", ["optimise", "jacobian", "analytic"])
def test_a_handle_out_of_reach_is_named_and_leaves_the_pins(solver):
    poser = Poser(RIG, settings=Solving(solver))
    far, foot = moved(poser, "left_hand", (0, -5, 0)), poser.handle("left_foot").position
    poses = [poser.solve(far, FEET, QUICK_STEPS) for _ in range(12)]
    assert poses[-1].unreached == ("left_hand",)
    assert np.allclose(at(poses[-1].motion, "left_foot"), foot, atol=1e-3)
    assert at(poses[-1].motion, "left_hand")[0, 1] < -0.5
    assert np.abs(poses[-1].motion.play(RIG) - poses[-2].motion.play(RIG))[..., 3].max() < 2e-3


@pytest.mark.parametrize("goal", [(0.4, 0.3, 1.4), (0.4, 0, 0.9)])
def test_the_elbow_handle_is_the_analytic_solvers_bend_goal(goal):
    hand, shoulder = np.array([0.35, -0.3, 1.3]), default_body().rest[default_body().index("left_upper_arm")]
    posed = Poser(RIG, settings=Solving("analytic")).solve({"left_hand": Handle(hand), "left_forearm": Handle(goal)})
    elbow = at(posed.motion, "left_forearm")[0]
    assert np.allclose(at(posed.motion, "left_hand"), hand, atol=1e-3)
    assert abs(rotation.angle_about(rotation.unit(hand - shoulder), elbow - shoulder, goal - shoulder)) < 0.05


def test_natural_twist_turns_the_ends_and_moves_no_handle():
    plain, natural = (
        Poser(RIG, natural_twist=each, natural=False).solve({"left_hand": Handle((0.1, -0.3, 1.5))}, FEET)
        for each in (False, True)
    )
    assert np.allclose(at(plain.motion, "left_hand"), at(natural.motion, "left_hand"))
    assert rotation.distance(*(matrix(each.motion, "left_hand")[0, :3, :3] for each in (plain, natural))) > 0.01


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_bones_own_limits_replace_the_human_ones(solver):
    elbow = RIG.roles["left_forearm"]
    poser = Poser(RIG, settings=Solving(solver), joints={elbow: Joint(((-0.3, 0.3), LOCKED, (-0.3, 0.3)))})
    posed = poser.solve({"left_hand": Handle((0.25, -0.2, 1.4))}, ("chest", *FEET))
    angles = joint_limits.to_angles(rotation.from_quaternion(posed.motion.rotations[elbow]))
    assert 0.25 < np.abs(angles).max() < 0.3 + 1e-6 and abs(angles[0, 1]) < 1e-6


def test_a_bones_own_limits_can_let_a_knee_bend_backwards():
    joints = {RIG.roles["left_shin"]: Joint(((-2, -0.5), LOCKED, LOCKED))}
    posed = Poser(RIG, joints=joints).solve({"left_foot": Handle((0.09, 0, 0.3))}, ["hips", "left_thigh"])
    assert not posed.unreached and at(posed.motion, "left_shin")[0, 1] > 0.1


@pytest.mark.parametrize("solver", ["optimise", "jacobian", "ccd", "fabrik"])
def test_a_stiff_bone_turns_less(solver):
    rig, chain = tail()

    def turn(stiffness):
        poser = Poser(rig, settings=Solving(solver), chain=chain, joints={"tail2": Joint(stiffness=(stiffness,) * 3)})
        posed = poser.solve({"tail4": Handle((0.4, 0.5, 0.2))})
        assert np.allclose(posed.motion.play(rig)[0, -1] @ (0, 0.2, 0, 1), (0.4, 0.5, 0.2, 1), atol=1e-3)
        return rotation.length(posed.motion.rotations["tail2"][0, 1:])

    assert turn(0.9) < 0.6 * turn(0)


def test_only_the_chain_moves_and_it_starts_from_the_pose():
    rig, chain = tail()
    rig = replace(placed(rig, turn=(1, 0, 2), scale=3), detached=frozenset())
    pose = Motion({"tail0": rotation.to_quaternion(rotation.about(UP, 1.0))[None]}, {}, 30)
    poser = Poser(rig, pose, chain={name: chain[name] for name in rig.names[2:]})
    wanted = (pose.play(rig)[0, 3] @ (0.1, 0.1, 0.1, 1))[:3]
    rotations = poser.solve({"tail4": Handle(wanted)}).motion.rotations
    assert set(rotations) == {"tail2", "tail3", "tail4"}
    tip = replace(pose, rotations={**pose.rotations, **rotations}).play(rig)[0, -1] @ (0, 0.2, 0, 1)
    assert np.allclose(tip[:3], wanted, atol=3e-3)


@pytest.mark.parametrize("solver", ["optimise", "analytic"])
def test_a_correction_fades_in_and_out_and_leaves_the_rest_exactly(solver):
    take, by = walking(), np.array([0.05, 0.05, 0.2])
    poser = Poser(RIG, take, 30, settings=Solving(solver))
    poser.solve(moved(poser, "left_hand", by), FEET)
    corrected = poser.correct(take, 28, 32, fade=8)
    change = at(corrected, "left_hand") - at(take, "left_hand")
    assert np.allclose(change[28:33], by, atol=1e-3)
    assert (np.diff(change[19:29, 2]) > 0).all() and (np.diff(change[32:42, 2]) < 0).all()
    assert np.allclose(matrix(corrected, "left_foot"), matrix(take, "left_foot"), atol=1e-3)
    outside = np.r_[:20, 41:60]
    assert all(
        np.array_equal(keys[outside], corrected.rotations[name][outside]) for name, keys in take.rotations.items()
    )
    assert all((rotation.dot(keys[1:], keys[:-1]) > 0.97).all() for keys in corrected.rotations.values())


def test_a_hand_can_stay_put_while_the_take_moves_on():
    take = walking()
    poser, table = Poser(RIG, take, 3), at(take, "left_hand")[3] + (0, 0, 0.2)
    poser.solve({"left_hand": Handle(table)}, FEET)
    assert np.allclose(at(poser.correct(take, 0, 6, stay=True), "left_hand")[:7], table, atol=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Poser(RIG).solve({"wing": Handle((0, 0, 0))}), "no handle called 'wing'"),
        (lambda: Poser(RIG).solve({"head": Handle((0, np.nan, 0))}), "3 finite numbers"),
        (lambda: Poser(RIG).solve({"head": Handle(rotation=(1, 0, 0, 0))}), "3 by 3"),
        (lambda: Poser(RIG, walking(), 60), "no frame 60"),
        (lambda: Poser(RIG).correct(walking(), 50, 70), "do not fit"),
        (lambda: Poser(RIG, settings=Solving("ikgat")), "choose from optimise"),
        (lambda: Poser(RIG, chain={"wing": 1.0}), "no bone called 'wing'"),
        (lambda: Poser(tail()[0], chain=tail()[1], settings=Solving("analytic")), "only a humanoid"),
        (lambda: Poser(tail()[0]), "hips"),
        (lambda: Joint(((1, -1), None, None)), "no joint limits"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(IKGATError, match=message):
        call()
