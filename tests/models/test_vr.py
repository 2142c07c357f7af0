import numpy as np
import torch

from blender_ikgat import network
from blender_ikgat.estimators.vr import features
from blender_ikgat.estimators.vr.tracking import BONE_OF, TRACKERS, Tracking
from models.training import clips, export, loop, variations, vr, vr_samples
from tests.estimators.vr import takes
from tools import synthetic

CLIPS = [clips.Clip(f"walk{turn}", f"family{turn}", synthetic.walk(10.0, heading=turn), 30.0) for turn in range(3)]


def encoded(pose, seen=True, turned=True):
    bones = [pose.body.index(BONE_OF[role]) for role in TRACKERS]
    positions, turns = pose.positions()[:, bones], pose.turns[:, bones]
    positions[:, np.logical_not(seen)], turns[:, np.logical_not(turned)] = np.nan, np.nan
    tracking = Tracking(np.arange(len(pose)) / 30, positions, turns)
    return features.encode(pose.body, tracking, np.arange(len(pose)), np.zeros((len(pose), 3)))


def test_hiding_trackers_in_training_is_what_their_absence_gives():
    torch.manual_seed(0)
    whole = torch.from_numpy(encoded(CLIPS[1].pose))
    for seen, turned in zip(*vr.worn(20), strict=True):
        hidden = vr.hide(whole, seen[None], turned[None]).numpy()
        assert np.allclose(hidden, encoded(CLIPS[1].pose, seen.numpy(), turned.numpy()), atol=1e-6)


def test_mirroring_the_features_mirrors_the_take():
    clip = CLIPS[1]
    other = clips.Clip("", "", clips.mirrored(clip.pose), 30.0)
    plain, mirrored = (vr_samples.Sampler([each]).draw(100, np.random.default_rng(0), False) for each in (clip, other))
    for one, two, (order, signs) in zip(
        plain, mirrored, (features.MIRRORED_INPUT, features.MIRRORED_OUTPUT), strict=True
    ):
        assert np.allclose(one[:, order] * signs, two, atol=1e-5)


def test_training_lowers_the_error_on_a_family_left_out_and_exports(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINTS", tmp_path)
    monkeypatch.setattr(vr, "BATCH", 128)
    monkeypatch.setattr(vr, "WIDTH", 64)
    inputs, labels = map(torch.from_numpy, vr_samples.Sampler(CLIPS[2:]).draw(200, np.random.default_rng(0), False))
    untrained, trained = (vr.train(CLIPS[:2], CLIPS[2:], steps, 0) for steps in (1, 80))
    assert vr.error_cm(trained, inputs, labels, 3) < 0.7 * vr.error_cm(untrained, inputs, labels, 3)

    export.save(trained, inputs[:2], tmp_path / "vr.onnx", "vr", {})
    exported = network.load(tmp_path / "vr.onnx", "vr").run(inputs.numpy())
    assert np.abs(exported - trained(inputs).detach().numpy()).max() < 1e-4


def test_a_deep_crouch_is_drawn_more_often_than_standing():
    poses = {"crouch": takes.lowered(200, 0.15, 0.6, 0.7)[100:], "stand": takes.standing(100)}
    sampler = vr_samples.Sampler([clips.Clip(name, "family", pose, 30.0) for name, pose in poses.items()])
    head_heights = sampler.draw(3000, np.random.default_rng(0), vary=False)[0][:, 2]
    assert 0.7 < (head_heights < 0.7).mean() < 1


def test_a_varied_crouch_sinks_over_the_same_feet():
    pose = takes.standing(300)
    crouch = variations.crouching(pose, 30, np.random.default_rng(1))
    feet = [pose.body.index("left_toe"), pose.body.index("right_toe")]
    assert np.ptp(crouch.hips[:, 2]) > 0.2 and np.allclose(
        crouch.positions()[:, feet], pose.positions()[:, feet], atol=2e-3
    )
