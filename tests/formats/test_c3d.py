import numpy as np
import pytest

from blender_ikgat import formats
from blender_ikgat.core.errors import SourceError

from .c3d_file import PROCESSORS, c3d
from .takes import NAMES, XYZ, assert_walk

MILLIMETRES = 1000 * XYZ


@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("scale", [-1.0, 0.1], ids=["floats", "integers"])
def test_every_processor_and_storage(read, processor, scale):
    positions = MILLIMETRES.copy()
    positions[3:6, 2] = np.nan
    points = read(c3d(NAMES, positions, processor=processor, scale=scale, analog=6), "take.c3d")
    np.testing.assert_allclose(points.positions, positions, atol=0.01)
    assert (points.names, points.unit, points.times[5]) == (NAMES, 0.001, 0.2)


def test_angles_and_forces_are_no_points(read):
    names = (*NAMES, "Flexion", "Plate", "LKneeMoment")
    groups = {"POINT": {"ANGLES": ["Flexion"], "FORCES": ["Plate"]}}
    points = read(c3d(names, np.hstack([MILLIMETRES, MILLIMETRES[:, :3]]), groups=groups), "take.c3d")
    assert_walk(points, positions=MILLIMETRES)


def test_a_subjects_prefix_ends_in_a_colon(read):
    content = c3d([f"Anna_{name}" for name in NAMES], MILLIMETRES, groups={"SUBJECTS": {"LABEL_PREFIXES": ["Anna_"]}})
    assert read(content, "take.c3d").names[0] == f"Anna:{NAMES[0]}"


def test_a_parameter_that_comes_twice_after_the_labels_does_no_harm(read):
    content = c3d(NAMES, MILLIMETRES, groups={"POINT": {"NOTE": ["a"], "note": ["b"]}})
    assert_walk(read(content, "take.c3d"), positions=MILLIMETRES)


def test_more_than_255_labels(read):
    names = [f"M{n}" for n in range(264)]
    assert read(c3d(names, np.tile(MILLIMETRES, (1, 12, 1))), "take.c3d").names == tuple(names)


@pytest.mark.parametrize(
    "how",
    [
        {"groups": {"TRIAL": {"ACTUAL_START_FIELD": [1, 0], "ACTUAL_END_FIELD": [70_000 - 2**16, 1]}}},
        {"groups": {"POINT": {"LONG_FRAMES": 70_000.0}}},
        {"last": 70_000 - 2**16},
        {},
    ],
    ids=["Vicon", "C-Motion", "wrapped", "saturated"],
)
def test_more_frames_than_the_header_can_count(read, how):
    positions = np.tile(MILLIMETRES[:, :2], (3500, 1, 1))
    assert len(read(c3d(NAMES[:2], positions, **how), "take.c3d").times) == 70_000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (c3d(NAMES, MILLIMETRES)[:-3000], "cut short"),
        (c3d(NAMES, MILLIMETRES)[:600], "damaged or cut short"),
        (c3d(NAMES, MILLIMETRES, groups={"POINT": {"LONG_FRAMES": 1e9}}, last=65535), "1,000,000,000 frames"),
        (c3d(["LHipAngles"], MILLIMETRES[:, :1]), "no marker or joint positions"),
        (b"time,x,y,z\n", "not a C3D file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(read, content, cause):
    with pytest.raises(SourceError, match=cause):
        read(content, "take.c3d")


def test_real_files_agree_with_an_independent_reader(shared):
    ezc3d = pytest.importorskip("ezc3d")
    paths = sorted((shared / "samples/positions").glob("*.c3d"))
    assert paths
    for path in paths:
        ours, theirs = formats.read(path), ezc3d.c3d(str(path))
        labels = theirs["parameters"]["POINT"]["LABELS"]["value"]
        for point, name in enumerate(ours.names):
            if labels.count(name) == 1:
                expected = theirs["data"]["points"][:3, labels.index(name)].T
                expected = np.where(expected.any(1, keepdims=True), expected, np.nan)
                np.testing.assert_allclose(ours.positions[:, point], expected, atol=0.01)
        assert len(set(ours.names) & set(labels)) > 20
