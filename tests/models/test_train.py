import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from blender_ikgat import pipeline, rigs
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import IKGATError
from blender_ikgat.edits.settings import Retargeting
from blender_ikgat.estimators.settings import Solving
from blender_ikgat.fitting import retarget
from blender_ikgat.formats import bvh
from models.training import clips, generated, losses
from models.training.__main__ import parse, train
from tools import synthetic

NOD = np.radians(30)


def nodding():
    """A walk with a habit that no other performer has."""
    pose = synthetic.walk(3)
    head = pose.body.index("head")
    pose.turns[:, head] = rotation.about(np.array([1.0, 0, 0]), NOD)
    return pose


def test_fine_tuning_on_a_folder_of_bvh_gives_a_model_that_knows_it(tmp_path):
    pose = nodding()
    rig, landmarks = rigs.rig_of(pose.body), synthetic.landmarks_of(pose)
    (tmp_path / "mine").mkdir()
    bvh.write(tmp_path / "mine/walk.bvh", rig, retarget(pose, landmarks, rig, Retargeting(lock_feet=False)))
    (tmp_path / "mine/broken.bvh").write_text("HIERARCHY")
    train(parse(["mine", "--fine-tune", "--samples", "400", "--steps", "100", "-o", "mine.onnx"]))

    def head_error(model):
        bake = pipeline.bake(synthetic.points_of(pose), rig, pipeline.Settings(solving=Solving(model=model)))
        return rotation.distance(bake.pose.turns, pose.turns)[:, pose.body.index("head")].mean()

    assert head_error("mine.onnx") < head_error("") / 2


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(IKGATError, match="holds no humanoid BVH"):
        train(parse([str(tmp_path)]))


def test_only_the_train_split_is_trained_on(tmp_path):
    (tmp_path / "clips.tsv").write_text("file\tfamily\tsplit\na.bvh\tx\ttrain\nb.bvh\tx\ttest\nc.bvh\tx\tscored\n")
    assert clips.listing(tmp_path) == [(tmp_path / "a.bvh", "x")]


def test_faulty_clips_are_not_trained_on(tmp_path):
    (tmp_path / "clips.tsv").write_text("file\tfamily\tsplit\na.bvh\tx\ttrain\nb.bvh\tx\ttrain\n")
    (tmp_path / "faulty.tsv").write_text("file\tfault\na.bvh\tbelow the floor\n")
    assert clips.listing(tmp_path) == [(tmp_path / "b.bvh", "x")]


def test_with_no_folder_generated_clips_stand_in_and_it_says_so(monkeypatch, capsys):
    monkeypatch.setattr(generated, "SPLITS", ("train", "test"))
    found = clips.load()
    assert "MOCAP=" in capsys.readouterr().err
    assert [clip.family for clip in found] == list(generated.FAMILIES)
    expected = generated.performed((random := np.random.default_rng(0)).uniform(1.0, 1.5), random)
    assert rotation.distance(found[0].pose.turns, expected.turns).max() < 0.01
    assert abs(found[0].pose.positions()[..., 2].min()) < 0.1


def test_the_loss_is_the_geodesic_angle():
    columns = np.random.default_rng(0).normal(size=(2, 20, 6))
    a, b = losses.from_6d(torch.tensor(columns))
    assert_allclose(losses.geodesic(a, b), rotation.distance(*rotation.from_6d(columns)), atol=0.03)
