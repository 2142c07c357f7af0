"""The forms in which public data sets and trackers keep their takes."""

import json

import numpy as np
import pytest

from blender_ikgat import formats
from blender_ikgat.core.errors import SourceError

BODY = np.random.default_rng(0).uniform(1, 2, (25, 3)).round(3)
TAKE = BODY + np.arange(12)[:, None, None] / 100


def ntu(frames):
    def body(who, joints):
        rows = "".join(f"{x} {y} {z} 272.9 220.1 1028.3 600.7 0 0 0 0 2\n" for x, y, z in joints)
        return f"{who} 0 0 0 0 3 0 0.14 -0.15 2\n25\n{rows}"

    return f"{len(frames)}\n" + "".join(f"{len(f)}\n" + "".join(map(body, f, f.values())) for f in frames)


def test_ntu_with_a_second_body_that_comes_late(read):
    frames = [
        {72057594037932033: joints} | ({72057594037932034: joints + 2} if n > 3 else {})
        for n, joints in enumerate(TAKE)
    ]
    points = read(ntu(frames), "S001C001P001R001A058.skeleton")
    np.testing.assert_allclose(points.positions[4:], np.hstack([TAKE, TAKE + 2])[4:], atol=1e-5)
    assert np.isnan(points.positions[:4, 25:]).all() and (points.names[25], points.kind) == ("2:0", "points")
    with pytest.raises(SourceError, match="cut short"):
        read(ntu(frames)[:3000], "take.skeleton")


def test_panoptics_folder_of_frames(tmp_path):
    for number, joints in enumerate(TAKE[:, :19]):
        bodies = [{"id": who, "joints19": np.c_[joints + 3 * who, [0.5] * 19].ravel().tolist()} for who in (0, 1)]
        frame = {"version": 0.7, "univTime": 53541.5 + 40 * number, "bodies": bodies}
        (tmp_path / f"body3DScene_{number + 100:08}.json").write_text(json.dumps(frame))
    points = formats.read(tmp_path)
    np.testing.assert_allclose(points.positions[:, 19:], TAKE[:, :19] + 3, atol=1e-5)
    assert points.times[5] == pytest.approx(0.2)


def test_frame_numbers_that_skip_are_not_milliseconds(read):
    numbers = np.cumsum([190, 2, 4, 2, 2, 4, 2, 2, 4, 2, 2, 2])
    text = "\n".join(" ".join(map(str, [n, *joints.ravel()])) for n, joints in zip(numbers, TAKE, strict=True))
    assert np.median(np.diff(read(text, "joints.txt").times)) == pytest.approx(1 / 30)


def test_a_few_rows_of_whole_pixels_have_no_clock(read):
    pixels = np.tile((BODY * 400).round() * (1, 1, -1), (4, 1, 1)) + np.array([0, 2, -1, -9])[:, None, None]
    text = "".join(",".join(f"{value:g}" for value in row.ravel()) + ",\n" for row in pixels)
    np.testing.assert_array_equal(read(text, "AnimationFile.txt").positions, pixels)


def test_a_time_stamp_beside_the_points_in_a_nested_record(read):
    frames = [
        {"pose": {"keypoints3D": joints.tolist(), "timestamp": 1.65e12 + 50 * n}} for n, joints in enumerate(TAKE)
    ]
    assert read(json.dumps(frames), "take.json").times[4] == pytest.approx(0.2)


def test_a_git_lfs_pointer_is_named(read):
    with pytest.raises(SourceError, match="git lfs pull"):
        read("version https://git-lfs.github.com/spec/v1\noid sha256:b7ff\nsize 209181\n", "task.trc")


def table(head, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [head, *rows])


@pytest.mark.parametrize("headed", [1, 4])
@pytest.mark.parametrize("names", [("0", "11", "12", "23"), ("Head", "Neck", "HipLeft", "HipRight")])
def test_names_before_each_point_of_a_row(read, names, headed):
    rows = [
        [40 * n, *(cell for name, joint in zip(names, joints, strict=False) for cell in (name, *joint, 0.5))]
        for n, joints in enumerate(TAKE)
    ]
    points = read(table(["Time (ms)", *["Landmark", "X", "Y", "Z", "Visibility"] * headed], rows), "take.csv")
    assert points.names == names
    np.testing.assert_allclose(points.positions, TAKE[:, :4], atol=1e-5)


def test_flattened_lists_of_three_are_points(read):
    names = ("nose", "neck", "pelvis")
    head = [f"{name}.{field}[{at}]" for name in names for field, size in (("crd", 3), ("unc", 6)) for at in range(size)]
    points = read(table(head, np.dstack([TAKE[:, :3]] * 3).reshape(len(TAKE), -1)), "take.csv")
    assert points.names == names
    np.testing.assert_allclose(points.positions, TAKE[:, :3], atol=1e-5)


def test_decimal_commas_between_commas_are_refused(read):
    head = [f"joint{n}_{axis}" for n in range(25) for axis in "xyz"]
    with pytest.raises(SourceError, match="decimal commas"):
        read(table(head, TAKE.reshape(len(TAKE), -1).round(3)).replace(".", ","), "take.csv")
    assert len(read(table(head, (TAKE * 1000).reshape(len(TAKE), -1).astype(int)), "take.csv").names) == 25
