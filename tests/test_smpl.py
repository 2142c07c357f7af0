import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from blender_ikgat import export_smpl, pipeline
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import IKGATError
from blender_ikgat.edits.settings import Retargeting
from blender_ikgat.formats import smpl
from tools import synthetic

# The models' kinematic trees.
BODY = [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19]
HANDS = [parent for wrist, at in ((20, 25), (21, 40)) for n in range(at, at + 15, 3) for parent in (wrist, n, n + 1)]
PARENTS = {"smpl": [*BODY, 20, 21], "smplx": [*BODY, 15, 15, 15, *HANDS]}
WALK = synthetic.points_of(synthetic.walk(1.0, heading=2.0))


def forward(stored, model):
    """World rotations and positions, as the models compute them."""
    rest, poses = np.array(list(smpl._joints(model).values())), stored["poses"]
    turns, joints = [], []
    for joint, parent in enumerate(PARENTS[model]):
        own = Rotation.from_rotvec(poses[:, 3 * joint : 3 * joint + 3])
        turns.append(turns[parent] * own if joint else own)
        joints.append(
            joints[parent] + turns[parent].apply(rest[joint] - rest[parent]) if joint else rest[0] + stored["trans"]
        )
    return np.stack([turn.as_matrix() for turn in turns], 1), np.stack(joints, 1)


@pytest.mark.parametrize("model", PARENTS)
def test_the_parameters_give_the_bake_back(tmp_path, model):
    bake = export_smpl(WALK, tmp_path / "out.npz", model=model)
    stored = np.load(tmp_path / "out.npz")
    turns, joints = forward(stored, model)
    played = bake.motion.play(bake.rig)
    np.testing.assert_allclose(joints, played[..., :3, 3], atol=1e-5)
    np.testing.assert_allclose(turns, played[..., :3, :3], atol=1e-5)
    assert stored["poses"].shape == (30, 3 * len(PARENTS[model]))
    assert (stored["gender"], stored["mocap_framerate"], stored["mocap_frame_rate"]) == ("neutral", 30, 30)
    assert not stored["betas"].any()

    for (start, end), names in {
        (4, 7): ("left_knee", "left_ankle"),
        (17, 19): ("right_shoulder", "right_elbow"),
    }.items():
        true = np.diff(WALK.positions[:, [WALK.names.index(name) for name in names]], axis=1)[:, 0]
        assert np.degrees(rotation.angle_between(joints[:, end] - joints[:, start], true)).mean() < 4
    assert 0 < joints[:, 10:12, 2].min() < 0.05


def test_choices_made_for_another_rig_are_set_aside(tmp_path):
    settings = pipeline.Settings(retargeting=Retargeting(root_motion="root", bone_map={"hips": "Pelvis.001"}))
    export_smpl(WALK, tmp_path / "out.npz", settings)
    assert np.ptp(np.load(tmp_path / "out.npz")["trans"], axis=0).max() > 0.5


def test_an_unknown_model_is_refused(tmp_path):
    with pytest.raises(IKGATError, match="smpl, smplx"):
        export_smpl(WALK, tmp_path / "out.npz", model="star")
