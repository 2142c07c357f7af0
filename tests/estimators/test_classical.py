"""CCD, FABRIK, the Jacobian solver and the optimiser: on any chain, on a body, and over a take."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blender_ikgat import estimators
from blender_ikgat.core import rotation
from blender_ikgat.core.skeleton import LEFT, default_body
from blender_ikgat.core.steps import finish
from blender_ikgat.estimators.points import classical
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.ik import body_chain, joint_limits, optimise
from blender_ikgat.ik.chain import Chain, axes
from blender_ikgat.ik.joint_limits import Limits
from blender_ikgat.ik.problem import Goals, Problem, reach, squared
from blender_ikgat.posing.methods import method_of
from tools import synthetic
from tools.benchmarks import slsqp

BODY = default_body()
NAMES = ("ccd", "fabrik", "jacobian", "optimise")
ITERATIVE = [*map(Solving, NAMES), *(Solving("jacobian", inverse=each) for each in ("transpose", "pseudo"))]
seeds = st.integers(0, 2**32 - 1)


def named(each):
    return f"{each.solver}-{each.inverse}"


def tree(random, count=7):
    """Joints of one to three degrees of freedom, on any parents, with any axes. Every other root travels."""
    parents = (-1, *(int(random.integers(max(joint - 2, 0), joint)) for joint in range(1, count)))
    open_axes = random.permuted(np.arange(3) < random.integers(1, 4, (count, 1)), axis=1)
    low, high = (side * random.uniform(0.6, 2, (count, 3)) * open_axes for side in (-1, 1))
    ranges = Limits(rotation.from_quaternion(random.normal(size=(count, 4))), low, high)
    offsets, stiffness = random.normal(0, 0.2, (count, 3)), random.uniform(1, 4, (count, 3))
    return Chain(parents, offsets, ranges, stiffness, float(random.integers(2)))


def straight(count=8, length=1.0):
    free = np.full((count, 3), np.inf)
    ranges = Limits(np.tile(np.eye(3), (count, 1, 1)), -free, free)
    offsets = np.outer(np.arange(count) > 0, (0, length / (count - 1), 0))
    return Chain(tuple(range(-1, count - 1)), offsets, ranges, np.ones((count, 3)))


def zeros(chain, count=1):
    return np.zeros((count, len(chain.parents) + 1, 3))


def posed(chain, random, around, spread=0.4):
    return chain.clip(
        around + random.normal(0, spread, around.shape) * (np.arange(around.shape[1]) < len(chain.parents))[:, None]
    )


def aimed_at(chain, reference, truth, placing, turning=()):
    placed, placing, turning = chain.place(truth), np.array(placing), np.array(turning, int)
    positions = Goals(placing, placed.positions[:, placing], np.ones(len(placing)))
    return Problem(chain, reference, positions, Goals(turning, placed.frames[:, turning], np.ones(len(turning))))


def reaching(chain, *targets):
    tip = np.array([len(chain.parents) - 1])
    return Problem(chain, zeros(chain, len(targets)), Goals(tip, np.array(targets, float)[:, None], np.ones(1)))


def on_body(random, count=1, spread=0.3):
    chain = body_chain.chain_of(BODY)
    rest = np.repeat(chain.values_of(BODY.frames[None], BODY.rest[:1]), count, 0)
    return aimed_at(chain, rest, posed(chain, random, rest, spread), [BODY.index("head"), *BODY.limbs[:, 2]])


def miss(problem, values):
    return problem.misses(problem.residual(problem.chain.place(values))).max(1)


def differences(function, problem, values):
    steps = 1e-6 * np.eye(len(problem.free))[:, None]
    unlimited = values.reshape(1, -1) + steps @ np.eye(values.size)[problem.free]
    ahead = unlimited.reshape(-1, *values.shape)
    return np.array([(function(each) - function(2 * values - each)).ravel() / 2e-6 for each in ahead])


@given(seeds)
def test_the_jacobian_and_the_gradient_match_finite_differences(seed):
    random = np.random.default_rng(seed)
    chain = tree(random)
    problem = aimed_at(chain, zeros(chain), posed(chain, random, zeros(chain)), [3, 6], [4, 6])
    values = posed(chain, random, zeros(chain), 0.7)
    placed = chain.place(values)
    expected = differences(lambda each: problem.residual(chain.place(each)), problem, values)
    assert np.allclose(problem.jacobian(placed, axes(values, placed))[0], expected, atol=1e-4)
    expected = differences(lambda each: optimise.cost(problem, each), problem, values)
    assert np.allclose(optimise.gradient(problem, values).T, expected, atol=1e-6)


@given(seeds)
def test_values_are_recovered_from_frames(seed):
    random = np.random.default_rng(seed)
    chain = tree(random)
    values = posed(chain, random, zeros(chain, 3))
    placed = chain.place(values)
    assert np.allclose(chain.values_of(placed.frames, placed.positions[:, 0]), values)


@pytest.mark.parametrize("kind", ["body", "tree"])
@pytest.mark.parametrize("seed", range(6))
def test_optimise_finds_the_cost_that_slsqp_finds(kind, seed):
    random = np.random.default_rng(seed)
    chain = tree(random, 12)
    truth = posed(chain, random, zeros(chain), 0.3)
    problem = on_body(random, spread=0.2) if kind == "body" else aimed_at(chain, zeros(chain), truth, [11], [11])
    ours = reach(problem, problem.reference, optimise.method)
    theirs = reach(problem, problem.reference, lambda *given: slsqp.method(*given, precision=1e-9))
    polished = slsqp.method(problem, ours, precision=1e-9)
    assert max(miss(problem, each) for each in (ours, theirs, polished)) < 1e-3
    # From rest SLSQP may settle in a worse local minimum. From ours it must find nothing better.
    assert optimise.cost(problem, ours) < 1.01 * optimise.cost(problem, theirs)
    assert optimise.cost(problem, ours) == pytest.approx(optimise.cost(problem, polished), rel=0.01)


@pytest.mark.parametrize("solving", [*ITERATIVE, Solving("analytic")], ids=named)
@settings(max_examples=6)
@given(seed=seeds, on_a_tree=st.booleans())
def test_no_target_stretches_a_bone_breaks_a_limit_or_gives_nan(solving, seed, on_a_tree):
    random = np.random.default_rng(seed)
    problem = on_body(random, 5)
    if on_a_tree and solving.solver != "analytic":
        chain = tree(random)
        problem = aimed_at(chain, zeros(chain, 5), posed(chain, random, zeros(chain, 5)), [4, 6], [5])
    chain, targets = problem.chain, problem.positions.targets
    now = chain.place(problem.reference).positions[0]
    ends, above = now[problem.positions.joints], now[chain.tree.parents[problem.positions.joints]]
    targets[1] += random.normal(0, 50, targets[1].shape)  # Out of reach.
    targets[2], targets[3], targets[4] = now[0], above, 2 * ends - above  # On the root, on a joint, straight ahead.
    values = reach(replace(problem, steps=10), problem.reference, method_of(solving, BODY, BODY.frames))

    placed = chain.place(values)
    assert np.isfinite(values).all()
    bones = placed.positions[:, 1:] - placed.positions[:, chain.tree.parents[1:]]
    assert np.allclose(rotation.length(bones), rotation.length(chain.offsets[1:]))
    measured = chain.values_of(placed.frames, placed.positions[:, 0])
    assert np.allclose(chain.clip(measured), measured, atol=1e-6)
    before = problem.residual(chain.place(problem.reference))
    assert (squared(problem.residual(placed)) <= squared(before) + 1e-9).all()


@pytest.mark.parametrize("name", ["jacobian", "optimise"])
def test_five_handles_are_met_within_a_millimetre(name):
    problem = on_body(np.random.default_rng(0), 30)
    assert miss(problem, reach(problem, problem.reference, method_of(Solving(name)))).max() < 1e-3


@pytest.mark.parametrize("solving", ITERATIVE, ids=named)
@pytest.mark.parametrize("length", [0.01, 100])
def test_a_tail_of_any_size_reaches_even_along_its_own_line(solving, length):
    problem = reaching(straight(length=length), *length * np.array([(0.4, 0.3, 0.2), (0, 0.6, 0), (0, -0.5, 0)]))
    assert miss(problem, reach(problem, problem.reference, method_of(solving))).max() < 2e-3


@pytest.mark.parametrize("solving", ITERATIVE, ids=named)
def test_a_robot_arm_of_hinges_reaches(solving):
    chain, hinges = straight(5), np.eye(4, 3, dtype=bool)[[1, 0, 0, 0, 3]] * 2.5
    chain = replace(chain, limits=replace(chain.limits, low=-hinges, high=hinges))
    problem = reaching(chain, (0.3, 0.5, 0.4), (-0.3, 0.3, 0.4))
    assert miss(problem, reach(problem, problem.reference, method_of(solving))).max() < 2e-3


@pytest.mark.parametrize("solving", ITERATIVE, ids=named)
def test_out_of_reach_it_comes_closest_and_stays_there(solving):
    problem, method = reaching(straight(), (3, 0, 4)), method_of(solving)
    poses = [problem.reference]
    for _ in range(12):
        poses.append(reach(problem, poses[-1], method))
    joints = problem.chain.place(np.concatenate(poses[-2:])).positions
    assert miss(problem, poses[-1]) == pytest.approx(4, abs=0.01)
    assert np.abs(joints[0] - joints[1]).max() < 1e-3


@pytest.mark.parametrize("solving", ITERATIVE, ids=named)
def test_on_target_nothing_moves(solving):
    problem = on_body(np.random.default_rng(0), spread=0)
    assert np.allclose(reach(problem, problem.reference, method_of(solving)), problem.reference, atol=1e-9)


@pytest.mark.parametrize("name", ["fabrik", "optimise"])
def test_going_round_and_round_gathers_no_twist(name):
    chain = straight(4)
    poses = [zeros(chain)]
    for angle in np.arange(72) * np.pi / 6:
        problem = reaching(chain, (0.6 * np.cos(angle), 0.5, 0.6 * np.sin(angle)))
        poses.append(reach(problem, poses[-1], method_of(Solving(name))))
    # Shortest arcs alone would add the solid angle of the circle, over 2 radians, on each of the six laps.
    twists = np.array(poses[1:])[..., 1].reshape(6, -1)
    assert np.abs(twists[-1] - twists[1]).max() < 0.05


@pytest.mark.parametrize("name", NAMES)
def test_a_somersaulting_walk_bakes_closely_smoothly_and_within_the_limits(name, monkeypatch):
    monkeypatch.setattr(classical, "BATCH", 2)
    walk = synthetic.walk(2.2)
    walk = replace(walk, turns=rotation.about(LEFT, np.linspace(0, 7, len(walk)))[:, None] @ walk.turns)
    pose = finish(estimators.solve(synthetic.landmarks_of(walk), BODY, Solving(name)))
    assert rotation.length(pose.positions() - walk.positions()).mean() < 0.01
    assert joint_limits.excess(BODY, pose.turns).max() < 1e-5
    ours, true = (rotation.distance(each.turns[1:], each.turns[:-1]) for each in (pose, walk))
    assert np.degrees(ours - true).max() < 12


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("frames", [1, 5, 21])
def test_short_takes_with_a_missing_arm_bake(name, frames):
    landmarks = synthetic.landmarks_of(synthetic.walk(frames / 30))
    landmarks.positions[:, [landmarks.roles.index(role) for role in ("left_elbow", "left_wrist")]] = np.nan
    pose = finish(estimators.solve(landmarks, BODY, Solving(name)))
    assert len(pose) == frames and np.isfinite(pose.turns).all()
    assert rotation.length(pose.positions()[:, BODY.index("right_hand")] - landmarks["right_wrist"]).max() < 0.02
