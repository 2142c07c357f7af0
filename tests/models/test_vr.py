import numpy as np
import pytest
import torch

from blender_ikgat import network
from blender_ikgat.estimators.vr import features
from blender_ikgat.estimators.vr.tracking import BONE_OF, TRACKERS, Tracking
from models.training import clips, export, variations, vr, vr_samples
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
    plain, mirrored = (vr_samples.draw([each], 100, np.random.default_rng(0), vary=False) for each in (clip, other))
    for one, two, (order, signs) in zip(
        plain, mirrored, (features.MIRRORED_INPUT, features.MIRRORED_OUTPUT), strict=True
    ):
        assert np.allclose(one[:, order] * signs, two, atol=1e-5)


def test_a_resumed_run_ends_as_an_unbroken_one_and_exports(tmp_path, monkeypatch):
    whole = vr.train(CLIPS, ["family2"], 2, 0, tmp_path / "whole.pt", "steady")
    train_round, starts = vr.train_round, []

    def interrupted(prior, optimiser, data, start, end):
        starts.append(start)
        if starts == [0, 0.5]:
            raise KeyboardInterrupt
        train_round(prior, optimiser, data, start, end)

    monkeypatch.setattr(vr, "train_round", interrupted)
    with pytest.raises(KeyboardInterrupt):
        vr.train(CLIPS, ["family2"], 2, 0, tmp_path / "broken.pt", "steady")
    resumed = vr.train(CLIPS, ["family2"], 2, 0, tmp_path / "broken.pt", "steady")
    assert starts == [0, 0.5, 0.5]
    assert all(torch.equal(*pair) for pair in zip(whole.parameters(), resumed.parameters(), strict=True))

    inputs = encoded(CLIPS[2].pose)
    export.save(vr.Committee([whole, resumed]), torch.from_numpy(inputs[:2]), tmp_path / "vr.onnx", "vr", {})
    expected = resumed(torch.from_numpy(inputs)).detach().numpy()
    assert np.abs(network.load(tmp_path / "vr.onnx", "vr").run(inputs) - expected).max() < 1e-4


def test_a_varied_crouch_sinks_over_the_same_feet():
    pose = takes.standing(300)
    crouch = variations.crouching(pose, 30, np.random.default_rng(1))
    feet = pose.body.limbs[2:, 2]
    assert np.ptp(crouch.hips[:, 2]) > 0.2 and np.allclose(
        crouch.positions()[:, feet], pose.positions()[:, feet], atol=2e-3
    )
