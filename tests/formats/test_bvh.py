import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import blender_ikgat
from blender_ikgat import formats
from blender_ikgat.core import rotation
from blender_ikgat.core.errors import RigError, SourceError
from blender_ikgat.core.motion import Motion
from blender_ikgat.core.skeleton import Rig
from blender_ikgat.formats import bvh
from tests.estimators.vr.takes import turning
from tools import synthetic

ORDERS = ["".join(order) for order in itertools.permutations("XYZ")]


def figure(order="ZXY", up=(0, 1, 0), size=1.0, frames=("0 90 0 0 0 0 0 0 0 0 0 0", "5 92 7 10 20 30 40 50 60 -9 8 7")):
    """Hips with a spine and a leg, 170 units tall at size 1."""
    turns = " ".join(f"{axis}rotation" for axis in order)

    def offset(height):
        return "OFFSET " + " ".join(str(size * height * each) for each in up)

    def joint(name, height):
        return f"JOINT {name}\n{{\n{offset(height)}\nCHANNELS 3 {turns}\nEnd Site\n{{\n{offset(height)}\n}}\n}}\n"

    return (
        f"HIERARCHY\nROOT Hips\n{{\n{offset(0)}\nCHANNELS 6 Xposition Yposition Zposition {turns}\n"
        f"{joint('Bip01 Spine', 40)}{joint('Leg', -45)}}}\nMOTION\nFrames: {len(frames)}\nFrame Time: 0.0333333\n"
        + "".join(f"{frame}\n" for frame in frames)
    )


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "in.bvh").write_text(content)
        return bvh.read(tmp_path / "in.bvh")

    return load


@pytest.mark.parametrize("order", ORDERS)
def test_channels_turn_in_the_order_that_they_are_listed(read, order):
    points = read(figure(order), "take.bvh")
    hips, spine = (Rotation.from_euler(order, angles, degrees=True) for angles in ([10, 20, 30], [40, 50, 60]))
    expected = np.array([5, 92, 7]) + hips.apply([0, 40, 0]) + (hips * spine).apply([0, 40, 0])
    np.testing.assert_allclose(points.positions[1, points.names.index("Bip01 Spine_End")], expected, atol=1e-4)
    assert (points.times[1], points.up) == (1 / 30, "+y")


@pytest.mark.parametrize("up", [(0, 1, 0), (0, 0, 1)])
@pytest.mark.parametrize("size", [1, 0.01, 10, 0.15])
def test_a_rig_stands_on_the_floor_in_metres(load, up, size):
    rig, _ = load(figure(up=up, size=size))
    np.testing.assert_allclose(rig.heads[[2, 4]], [[0, 0, 1.7], [0, 0, 0]], atol=1e-9)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", ["out.bvh", "out.bvh.xz"])
def test_a_rig_is_written_back_with_its_own_joints_axes_unit_and_orders(load, tmp_path, order, name):
    content = figure(order, up=(0, 0, 1), size=0.15)
    rig, motion = load(content)
    bvh.write(tmp_path / name, replace(rig, roles={"hips": "Hips"}), motion)

    def words(text):
        return [round(float(word), 5) if word[-1].isdigit() and word[0] != "B" else word for word in text.split()]

    assert words("".join(formats.source.lines(tmp_path / name))) == words(content)


def test_a_rig_that_is_a_figure_only_when_posed_rests_in_its_first_frame(load, tmp_path):
    content = figure(up=(1, 0, 0), frames=["0 90 0 90 0 0 0 0 0 180 0 0"]).replace("-45", "1", 1).replace("-45", "90")
    rig, motion = load(content)
    assert rig.heads[2, 2] > rig.heads[0, 2] + 0.5
    bvh.write(tmp_path / "out.bvh", rig, motion)
    expected = formats.read(tmp_path / "in.bvh").positions
    np.testing.assert_allclose(formats.read(tmp_path / "out.bvh").positions, expected, atol=1e-3)


def test_a_joint_gains_the_channels_that_its_keys_need(load, tmp_path):
    rig, motion = load(figure())
    motion = replace(motion, locations={**motion.locations, "Leg": np.array([[1.0, 2, 3]] * 2)})
    bvh.write(tmp_path / "out.bvh", rig, motion)
    again, played = bvh.read(tmp_path / "out.bvh")
    np.testing.assert_allclose(played.play(again), motion.play(rig), atol=1e-5)


@given(st.integers(0, 2**32 - 1))
def test_any_rig_moves_as_it_did(tmp_path_factory, seed):
    random, count = np.random.default_rng(seed), 7
    names = tuple(f"bone {{{n}}}" for n in range(count))
    rest = np.tile(np.eye(4), (count, 1, 1))
    rest[:, :3, :3] = 0.01 * rotation.from_quaternion(random.normal(size=(count, 4)))
    rest[:, :3, 3] = random.normal(size=(count, 3))
    rig = Rig(names, tuple(int(random.integers(-1, n)) for n in range(count)), rest, detached=frozenset(names[2::2]))
    rotations = {name: rotation.unit(random.normal(size=(3, 4))) for name in names[1:]}
    motion = Motion(rotations, {name: random.normal(size=(3, 3)) for name in names[:4:3]}, 29.97)
    path = tmp_path_factory.mktemp("bvh") / "out.bvh"
    bvh.write(path, rig, motion)
    points = formats.read(path)
    written = points.positions[:, [points.names.index(f"bone_{n}_") for n in range(count)]]
    np.testing.assert_allclose(written[..., [0, 2, 1]] * [1, -1, 1] / 100, motion.play(rig)[..., :3, 3], atol=1e-4)
    assert points.times[1] == pytest.approx(1 / 29.97)


def test_angles_do_not_jump_in_a_full_turn(load, tmp_path):
    rig, _ = load(figure())
    spin = rotation.to_quaternion(rotation.about(np.array([0.0, 1, 0]), np.linspace(0, 13, 100)))
    bvh.write(tmp_path / "out.bvh", rig, Motion({"Hips": spin}, {}, 30))
    rows = np.loadtxt((tmp_path / "out.bvh").read_text().splitlines()[-100:])
    assert np.abs(np.diff(rows, axis=0)).max() < 8


def test_a_hierarchy_alone_is_a_rig_and_no_take(load, read):
    content = figure().partition("MOTION")[0]
    assert load(content)[0].names[1] == "Bip01 Spine"
    with pytest.raises(SourceError, match="no frames"):
        read(content, "take.bvh")


def test_a_header_that_promises_too_much_is_refused(read):
    with pytest.raises(SourceError, match="1,000,000,000 frames"):
        read(figure().replace("Frames: 2", "Frames: 1000000000"), "take.bvh")


@pytest.mark.parametrize(
    "content", [figure()[:200], "a,b\n1,2\n", figure().replace("CHANNELS 6", "CHANNELS 9"), figure() + "1 2 x"]
)
def test_a_damaged_rig_is_refused_by_name(load, content):
    with pytest.raises(RigError, match=r"in\.bvh"):
        load(content)


def test_a_take_that_spins_is_written_the_same_in_pieces_as_whole(tmp_path, monkeypatch):
    bake = blender_ikgat.bake(synthetic.points_of(turning(90, 5 * np.pi)))
    bvh.write(tmp_path / "whole.bvh", bake.rig, bake.motion)
    monkeypatch.setattr(bvh.writer, "CHUNK", 7)
    bvh.write(tmp_path / "pieces.bvh", bake.rig, bake.motion)
    whole, pieces = (np.loadtxt((tmp_path / f"{n}.bvh").read_text().splitlines()[-90:]) for n in ("whole", "pieces"))
    assert np.ptp(whole, axis=0).max() > 720 and np.allclose(whole, pieces, atol=1e-3)
