import numpy as np
import pytest

from blender_ikgat import pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.motion import Landmarks
from blender_ikgat.core.roles import JOINT_OF, LIMBS
from blender_ikgat.core.skeleton import FORWARD, LEFT, default_body
from tests.bodies import posed
from tests.landmarks import takes

BODY = default_body()
BUMP = np.exp(-(((np.arange(90) - 45) / 8) ** 2))
FACE = {"nose": (0, -0.11, 0.04), "left_ear": (0.075, 0, 0.05), "right_ear": (-0.075, 0, 0.05)}


def shoulder_rise(pose):
    """Of the baked shoulders above the chest, from the limb joints and the face alone."""
    tracks = {JOINT_OF[bone]: takes.on(pose, bone, (0, 0, 0)) for limb in LIMBS for bone in limb}
    tracks |= {role: takes.on(pose, "head", place) for role, place in FACE.items()}
    bake = pipeline.bake(takes.points(takes.noisy(Landmarks.of(tracks, 30), 0.004)), rigs.rig_of(BODY))
    return rise(rigs.pose_of(bake.rig, bake.motion))


def rise(pose):
    joints, chest = pose.positions(), BODY.index("chest")
    above = joints[:, BODY.limbs[:2, 0]].mean(1) - joints[:, chest]
    return np.ptp(rotation.rotate(rotation.inverse(pose.turns[:, chest]), above)[:, 2])


def arms_down(**angles):
    return posed(BODY, 90, left_upper_arm=(-FORWARD, 80), right_upper_arm=(FORWARD, 80), **angles)


def test_a_shrug_lifts_the_clavicles():
    pose = arms_down(left_clavicle=(FORWARD, 20 * BUMP), right_clavicle=(-FORWARD, 20 * BUMP))
    assert rise(pose) > 0.04 and shoulder_rise(pose) == pytest.approx(rise(pose), abs=0.015)


@pytest.mark.parametrize("bone", ["head", "spine"])
def test_a_nod_or_a_bow_does_not(bone):
    assert shoulder_rise(arms_down(**{bone: (LEFT, 35 * BUMP)})) < 0.015
