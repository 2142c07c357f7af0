import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from blender_ikgat import network
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import IKGATError
from blender_ikgat.network import camera
from blender_ikgat.video.frames import Region
from models.training import clips, generated
from models.training.camera import __main__ as training
from models.training.camera import fit, takes
from models.training.studio import avatars, figure, filming, framing, performing, rendering
from tools import synthetic

WALK = [clips.Clip("walk", "made", synthetic.walk(3), 30.0)]


@given(st.integers(0, 1000))
def test_the_rasteriser_finds_the_nearest_triangle_at_every_pixel(seed):
    random, side = np.random.default_rng(seed), 12
    spots, depths = random.uniform(-4, 16, (12, 2)) @ (1, 1j), random.uniform(1, 3, 12)
    triangles = np.arange(12).reshape(4, 3)
    pixels, faces, shares = rendering.rasterise(spots, depths, triangles, side)

    row, column = np.divmod(np.arange(side * side), side)
    corners = np.stack([spots.real, spots.imag, np.ones(12)])[:, triangles].swapaxes(0, 1)
    weights = np.linalg.inv(corners) @ np.stack([column, row, np.ones(side * side)])
    reached = np.where(weights.min(1) > -1e-4, np.einsum("fkp,fk->fp", weights, depths[triangles]), np.inf)
    assert sorted(pixels) == np.flatnonzero(np.isfinite(reached.min(0))).tolist()
    assert (faces == reached.argmin(0)[pixels]).all()
    assert_allclose(shares, weights[faces, :, pixels], atol=1e-2)


@pytest.mark.parametrize("seed", range(4))
def test_a_performer_stands_on_the_floor_in_view_and_is_drawn_where_the_truth_says(seed):
    random = np.random.default_rng(seed)
    avatar = figure.built(random)
    pose = performing.Repertoire(WALK).perform(avatar.body, 20, False, random)
    lens = framing.set_up(pose, False, random)
    spots = lens.project(pose.positions())[0]
    assert abs(np.median(pose.positions()[..., 2].min(1))) < 0.05
    assert (abs(np.array([spots[:, 0].real, spots[:, 0].imag]).T / lens.size - 0.5) < 0.5).all()

    region = Region(spots[0, 0], 3j * (spots[0, pose.body.index("head")] - spots[0, 0]))
    covered = rendering.Renderer(avatar, pose, lens, random)._actor(region, 128)[:, 3].reshape(128, 128)
    joints = rendering._in_crop(spots[0, pose.body.limbs[:, :2].ravel()], region, 128).round()
    assert covered[joints.imag.astype(int), joints.real.astype(int)].min() > 0.5
    assert covered.mean() < 0.2


def test_mediapipes_smoothing_calms_noise_and_follows_a_quick_move():
    random = np.random.default_rng(0)
    still = random.uniform(0.3, 0.7, (len(takes.POINTS), 7))
    noisy = still + random.normal(0, 0.002, (60, *still.shape))
    assert takes._smoothed(noisy)[20:].std(0).mean() < 0.7 * noisy.std(0).mean()
    quick = still + np.arange(20)[:, None, None] * 0.15
    assert abs(takes._smoothed(quick) - quick)[5:, :, :3].max() < 0.01


def test_a_skinned_character_becomes_an_avatar(tmp_path):
    import bpy

    from blender_ikgat import rigs
    from blender_ikgat.addon.actions import mannequin

    bpy.ops.wm.read_homefile(use_empty=True)
    mannequin.add(rigs.mannequin_for(), bpy.context)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "someone.blend"), copy=True)
    (path,) = avatars.listing(tmp_path)
    avatar = avatars.read(path)
    for upper, lower, _ in avatar.body.limbs:
        skin = avatar.vertices[avatar.weights[:, upper] > 0.5] - avatar.body.rest[upper]
        assert rotation.length(rotation.reject(skin, rotation.unit(avatar.body.offsets[lower]))).max() < 0.15


def test_a_folder_with_no_avatar_is_refused(tmp_path):
    with pytest.raises(IKGATError, match="holds no avatar"):
        avatars.listing(tmp_path)


def test_the_command_films_and_trains_with_nothing_at_hand_and_films_only_once(monkeypatch, capsys):
    monkeypatch.setattr(generated, "SPLITS", ("train",))
    monkeypatch.setattr(filming, "FRAMES", camera.SHORTEST)
    monkeypatch.setattr(filming, "WAIST_UP", 0)
    monkeypatch.setattr(fit, "STRETCHES", 2)
    arguments = ["--takes", "1", "--steps", "2"]
    training.main(arguments)
    said = capsys.readouterr()
    assert "AVATARS=" in said.err
    # The shipped weights agree with the studio's truth, so its axes and units are the product's.
    first = dict(each.rsplit(" ", 1) for each in said.out.split("Step 0: ")[1].splitlines()[0].split(", "))
    assert float(first["limbs"]) < 25
    assert float(first["velocity"]) < 0.6
    for kind in training.KINDS:
        assert network.load(f"out/{kind}.onnx", kind, camera.VERSION)

    monkeypatch.setattr(filming, "film", None)
    assert training.gathered(training.parse(arguments), 1)[0]
