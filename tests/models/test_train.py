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
from models.training import clips, fit, losses, samples
from models.training.__main__ import parse, train
from models.training.model import IKGAT, Shape
from tools import synthetic

NOD = np.radians(30)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def nodding():
    """A walk with a habit that no other performer has."""
    pose = synthetic.walk(3)
    head = pose.body.index("head")
    pose.turns[:, head] = rotation.about(np.array([1.0, 0, 0]), NOD)
    return pose


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "CHECKPOINT_STEPS", 3)
    drawn, recipe = samples.draw([clips.Clip("walk", "made", nodding(), 30)], 60, 0), fit.Recipe(steps=6, batch=8)

    def run(checkpoint, report=lambda step, error: None):
        torch.manual_seed(0)
        network = IKGAT(Shape())
        fit.fit(network, drawn, recipe, checkpoint, report)
        return torch.nn.utils.parameters_to_vector(network.parameters())

    def interrupt(step, error):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "run.pt", interrupt)
    reported = []
    assert torch.equal(run(tmp_path / "run.pt", lambda step, error: reported.append(step)), run(None))
    assert reported == [6]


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


def test_the_loss_is_the_geodesic_angle():
    columns = np.random.default_rng(0).normal(size=(2, 20, 6))
    a, b = losses.from_6d(torch.tensor(columns))
    assert_allclose(losses.geodesic(a, b), rotation.distance(*rotation.from_6d(columns)), atol=0.03)
