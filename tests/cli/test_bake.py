import argparse
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from blender_ikgat import files, formats, rigs
from blender_ikgat.cli import console, flags
from blender_ikgat.core import rotation
from blender_ikgat.landmarks import axes, point_maps
from blender_ikgat.pipeline import Settings
from tests.video import clips

from .files import WALK, write_take


def shin(path):
    rig, motion = formats.bvh.read(path)
    joints = motion.play(rig)[..., :3, 3]
    return joints[:, rig.index("LeftFoot")] - joints[:, rig.index("LeftLeg")]


def assert_walks(path):
    true = WALK.positions[:, WALK.names.index("left_ankle")] - WALK.positions[:, WALK.names.index("left_knee")]
    assert np.degrees(rotation.angle_between(shin(path), true)).mean() < 3


def test_the_mannequin_performs_the_take(ikgat):
    status, said, errors = ikgat("bake", "walk.csv", "-o", "new/out.bvh")
    assert (status, errors) == (0, "")
    assert "30 frames at 30 fps" in said
    assert_walks("new/out.bvh")


def test_a_bvh_rig_keeps_its_hierarchy_and_needs_no_blender(ikgat):
    ikgat("bake", "walk.csv", "-o", "rig.bvh")
    Path("rig.bvh").write_text(Path("rig.bvh").read_text().replace("Zrotation Xrotation", "Xrotation Zrotation"))
    script = "import sys; sys.modules['bpy'] = None; from blender_ikgat.cli import main; sys.exit(main())"
    words = ["bake", "walk.csv", "--rig", "rig.bvh", "-o", "out.bvh", "-q"]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True, check=True)
    assert done.stdout == done.stderr == ""
    assert len({Path(name).read_text().partition("MOTION")[0] for name in ("rig.bvh", "out.bvh")}) == 1
    assert_walks("out.bvh")


@pytest.mark.parametrize("words", [("--up", "-y"), ("--up=-y",), ("--up", "-Y")])
def test_a_negative_axis_parses(ikgat, words):
    write_take(Path("down.csv"), WALK.positions @ axes("-y"))
    assert ikgat("bake", "down.csv", *words, "-o", "out.bvh")[0] == 0
    assert_walks("out.bvh")


def test_rate_and_range(ikgat):
    ikgat("bake", "walk.csv", "-o", "out.bvh", "--frames", "11-21", "--fps", "60")
    _, motion = formats.bvh.read("out.bvh")
    assert (len(motion), motion.fps) == (21, 60)


def test_every_option_of_the_settings_is_a_flag():
    flags.add(parser := argparse.ArgumentParser())
    assert flags.settings(parser.parse_args([])) == Settings()
    for group in flags.GROUPS:
        for setting in (each for each in fields(getattr(Settings(), group)) if each.metadata):
            name, default, choices = setting.name.replace("_", "-"), setting.default, setting.metadata["choices"]
            if isinstance(default, bool):
                value, word = not default, f"--{'no-' * default}{name}"
            else:
                value = list(choices)[-1] if choices else default + type(default)(1)
                word = f"--{name}={value}"
            assert getattr(getattr(flags.settings(parser.parse_args([word])), group), setting.name) == value


def test_maps_come_from_files_and_from_the_command_line(ikgat):
    odd = {"left_knee": "M7", "left_ankle": "M8"}
    write_take(Path("odd.csv"), names=[odd.get(name, name) for name in WALK.names])
    point_maps.save("points.json", {"left_knee": "M7"})
    rigs.bone_maps.save("bones.json", {"left_toe": ""})
    maps = ["--point-map", "points.json", "--point-map", "left_ankle=M8", "--bone-map", "bones.json"]
    assert ikgat("bake", "odd.csv", "-o", "out.bvh", *maps)[0] == 0
    assert_walks("out.bvh")


def test_report_and_smpl(ikgat):
    assert ikgat("bake", "walk.csv", "-o", "out.npz", "--smpl-model", "smplx", "--report")[0] == 0
    assert np.load("out.npz")["poses"].shape == (30, 165)
    assert "walk.csv" in Path("out.html").read_text()


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("gone.csv -o out.bvh", 1, "gone.csv: There is no such file"),
        ("arm.csv -o out.bvh", 1, "arm.csv: This is only part of a body"),
        ("walk.csv -o out.mp4", 1, "no known kind of output"),
        ("walk.csv arm.csv -o out.bvh", 1, "or a folder"),
        ("walk.csv -o out.bvh --rig gone.bvh", 1, "no such file"),
        ("walk.csv -o out.bvh --rig arm.csv", 1, "no known kind of rig"),
        ("walk.csv -o out.bvh --frames 99-", 1, "has 30 frames"),
        ("walk.csv -o out.bvh --report arm.csv", 1, "no .html file"),
        ("walk.csv -o walk.csv/out.bvh", 1, "cannot be written"),
        ("walk.csv -o out.bvh --fps 0", 2, "--fps"),
        ("walk.csv -o out.bvh --smoothing nan", 2, "not a number"),
        ("walk.csv -o out.bvh --solver magic", 2, "analytic"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(ikgat, tmp_path, words, status, cause):
    write_take(Path("arm.csv"), WALK.positions[:, :10], WALK.names[:10])
    result, _, errors = ikgat("bake", *words.split())
    assert (result, len(errors.splitlines())) == (status, 1)
    assert cause in errors
    assert sorted(path.name for path in tmp_path.iterdir()) == ["arm.csv", "walk.csv"]


@pytest.mark.parametrize("words", ["take.bvh -o take.bvh", "walk.csv --rig take.bvh -o ./link.bvh"])
def test_an_input_is_never_overwritten(ikgat, words):
    ikgat("bake", "walk.csv", "-o", "take.bvh")
    Path("link.bvh").hardlink_to("take.bvh")
    status, _, errors = ikgat("bake", *words.split())
    assert status == 1
    assert "is an input" in errors


def test_other_formats_say_that_they_need_blender(ikgat, monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda _: None)
    monkeypatch.delitem(sys.modules, "bpy", raising=False)
    status, _, errors = ikgat("bake", "walk.csv", "-o", "out.glb")
    assert status == 1
    assert "pip install bpy" in errors


def test_other_formats_go_through_blender(ikgat):
    for words in ("walk.csv -o rig.glb", "walk.csv --rig rig.glb -o out.bvh"):
        subprocess.run([sys.executable, "-m", "blender_ikgat.cli", "bake", *words.split()], check=True, timeout=120)
    assert_walks("out.bvh")


def test_joined_takes_are_one_longer_take_in_any_format(ikgat):
    for output in ("out.bvh", "out.vrma"):
        status, said, _ = ikgat(
            "bake", "walk.csv", "walk.csv", "--join", "-o", output, "--report", "--solver", "analytic"
        )
        assert status == 0
        assert 30 < int(said.splitlines()[-1].split()[1]) <= 60
    assert "Give -o a file" in ikgat("bake", "walk.csv", "walk.csv", "--join", "-o", "out/")[2]
    assert "two takes" in ikgat("bake", "walk.csv", "--join", "-o", "out.bvh")[2]


def test_joint_angles_go_beside_a_csv_take_and_never_over_it(ikgat):
    take = Path("walk.csv").read_bytes()
    assert "is an input" in ikgat("bake", "walk.csv", "-o", "walk.csv")[2]
    assert ikgat("bake", ".", "-o", ".", "--format", "csv", "--solver", "analytic")[0] == 0
    assert Path("walk.csv").read_bytes() == take
    assert np.ptp(np.genfromtxt("walk_csv.csv", delimiter=",", names=True)["knee_angle_r"]) > 20


def test_the_bar_shows_the_time_left(monkeypatch, capsys):
    times = iter([0.0, 1.0, 10.0, 10.01])
    monkeypatch.setattr(console.time, "monotonic", lambda: next(times))
    monkeypatch.setattr(console.sys.stderr, "isatty", lambda: True)
    draw = console.progress("take.mp4")
    for share in (0.1, 0.25, 0.5):
        draw(share)
    assert [line.partition("]")[2] for line in capsys.readouterr().err.split("\r")[1:]] == [
        " 10%  take.mp4",
        " 25%, 30 s left  take.mp4",
    ]


def test_a_video_is_baked_and_its_report_shows_the_tracked_frames(ikgat):
    clips.write(Path("take.mp4"), clips.pictures()[60:90])
    status, said, errors = ikgat("bake", "take.mp4", "-o", "take.bvh", "--report")
    assert (status, errors) == (0, "") and "30 frames at 30 fps" in said
    assert Path("take.html").read_text().count("data:image/jpeg") == 6
