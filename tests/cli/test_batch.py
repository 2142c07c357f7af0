import csv
import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from blender_ikgat import formats
from blender_ikgat.cli import batch, job, journal

from .files import WALK, write_take

QUICK = ("--solver", "analytic")


@pytest.fixture
def takes(ikgat):
    for name in ("a.csv", "a.txt", "day 2/b.csv", ".hidden/c.csv"):
        write_take(Path("takes", name))
    Path("takes/notes.md").write_text("no take")


def written(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_is_mirrored_and_a_bad_file_does_not_stop_it(ikgat, takes, jobs):
    Path("takes/0 bad.trc").write_text("PathFileType")
    status, said, errors = ikgat("bake", "takes", "-o", "out", "--jobs", jobs, *QUICK)
    assert status == 1
    assert written("out") == [journal.JOURNAL, "a_csv.bvh", "a_txt.bvh", "day 2/b.bvh", journal.TABLE]
    assert len(formats.bvh.read("out/day 2/b.bvh")[1]) == 30
    assert "0 bad.trc" in errors
    assert said.endswith("3 baked, 0 already done, 1 failed.\n")


def test_a_stopped_run_resumes(ikgat, takes, monkeypatch):
    def stop_at_b(each, progress):
        if each.name == "b.csv":
            raise KeyboardInterrupt
        return job.attempt(each, progress)

    with monkeypatch.context() as patch:
        patch.setattr(batch, "attempt", stop_at_b)
        assert ikgat("bake", "takes", "-o", "out", *QUICK)[0] == 130
    assert "1 baked, 2 already done" in ikgat("bake", "takes", "-o", "out", *QUICK)[1]


def test_what_has_changed_is_baked_again(ikgat, takes):
    def baked(*more):
        return int(ikgat("bake", "takes", "-o", "out", *QUICK, *more)[1].splitlines()[-1].split()[0])

    assert [baked(), baked()] == [3, 0]
    os.utime("takes/a.csv", (1, 1))
    Path("out/day 2/b.bvh").unlink()
    assert [baked(), baked("--again"), baked("--fps", "24")] == [2, 3, 3]


@pytest.mark.parametrize("folder", ["takes", "takes/out"])
def test_outputs_among_the_takes_are_not_taken_for_takes(ikgat, takes, folder):
    ikgat("bake", "takes/day 2/b.csv", "-o", "takes/own.bvh", *QUICK)
    own = Path("takes/own.bvh").read_bytes()
    ikgat("bake", "takes", "-o", folder, *QUICK)
    assert "0 baked, 4 already done" in ikgat("bake", "takes", "-o", folder, *QUICK)[1]
    assert Path("takes/own.bvh").read_bytes() == own


def test_a_newer_journal_is_refused_by_name(ikgat, takes):
    Path("takes", journal.JOURNAL).write_text(json.dumps({"version": 99}))
    status, _, errors = ikgat("bake", "takes", "-o", "takes")
    assert status == 1
    assert f"{journal.JOURNAL} is of version 99" in errors


def test_each_take_gets_its_report(ikgat):
    assert ikgat("bake", "walk.csv", "-o", "out/", "--format", "npz", *QUICK, "--report")[0] == 0
    assert written("out") == [journal.JOURNAL, journal.TABLE, "walk.html", "walk.npz"]


def test_a_second_days_take_of_the_same_name_replaces_nothing(ikgat):
    for day in ("monday", "tuesday"):
        write_take(Path(day, "take01.csv"), WALK.positions * (1 + (day == "tuesday") / 10))
    ikgat("bake", "monday", "-o", "all", *QUICK)
    mondays = Path("all/take01.bvh").read_bytes()
    for more in ((), (), ("--again",)):
        assert ikgat("bake", "tuesday", "-o", "all", *QUICK, *more)[0] == 0
        assert written("all") == [journal.JOURNAL, journal.TABLE, "take01-2.bvh", "take01.bvh"]
    assert Path("all/take01.bvh").read_bytes() == mondays
    ikgat("bake", "tuesday", "-o", "all", *QUICK, "--again", "--overwrite")
    assert Path("all/take01.bvh").read_bytes() == Path("all/take01-2.bvh").read_bytes()


def test_an_output_that_was_edited_is_not_baked_over(ikgat):
    ikgat("bake", "walk.csv", "-o", "out/", *QUICK)
    Path("out/walk.bvh").write_text("polished")
    assert "walk-2.bvh" in ikgat("bake", "walk.csv", "-o", "out/", *QUICK, "--fps", "24")[1]
    assert Path("out/walk.bvh").read_text() == "polished"


def test_a_take_of_one_file_a_frame_is_baked_again_when_they_change(ikgat):
    Path("shot").mkdir()
    for frame, points in enumerate(WALK.positions):
        person = {"id": 0, "keypoints3d": dict(zip(WALK.names, points.tolist(), strict=True))}
        Path(f"shot/f{frame}.json").write_text(json.dumps({"people": [person]}))
    assert "1 baked" in ikgat("bake", "shot", "-o", "out/", *QUICK)[1]
    assert "0 baked" in ikgat("bake", "shot", "-o", "out/", *QUICK)[1]
    os.utime("shot/f7.json", (1, 1))
    assert "1 baked" in ikgat("bake", "shot", "-o", "out/", *QUICK)[1]


def test_everyone_is_baked_from_one_reading_and_past_a_stray_file(ikgat, monkeypatch):
    names = [f"{who}:{name}" for who in ("Ann", "Bo") for name in WALK.names]
    write_take(Path("takes/pair.csv"), np.hstack([WALK.positions, WALK.positions + np.array([2, 0, 0])]), names)
    Path("takes/notes.txt").write_text("Call at nine.")
    reads, read = [], formats.read
    monkeypatch.setattr(formats, "read", lambda path: reads.append(Path(path).name) or read(path))
    assert ikgat("bake", "takes", "-o", "out", "--subject", "*", *QUICK)[0] == 1
    assert reads == ["notes.txt", "pair.csv"]
    bakes = [formats.bvh.read(f"out/pair_{who}.bvh") for who in ("Ann", "Bo")]
    ann, bo = (motion.play(rig)[0, 0, :3, 3] for rig, motion in bakes)
    assert np.linalg.norm(bo - ann) == pytest.approx(2, abs=0.02)
    assert "0 baked, 1 already done" in ikgat("bake", "takes", "-o", "out", "--subject", "*", *QUICK)[1]


def test_the_table_has_each_takes_figures_and_warnings_from_every_run(ikgat):
    gap = WALK.positions.copy()
    gap[5:25, WALK.names.index("left_wrist")] = np.nan
    write_take(Path("takes/=gap.csv"), gap)
    ikgat("bake", "takes", "-o", "takes", *QUICK)
    write_take(Path("takes/clean.csv"))
    Path("takes/bad.trc").write_text("PathFileType")
    ikgat("bake", "takes", "-o", "takes", *QUICK)
    gap, bad, clean = csv.DictReader(Path("takes", journal.TABLE).read_text("utf-8-sig").splitlines())
    assert (gap["source"], clean["output"], clean["frames"], clean["warnings"]) == ("'=gap.csv", "clean.bvh", "30", "")
    assert gap["warnings"] and float(gap["doubt_left_arm_deg"]) > float(clean["doubt_left_arm_deg"])
    assert "bad.trc" in bad["error"]


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_inside_blenders_exporter_stops_the_run_and_loses_nothing(ikgat, takes, sign):
    def profile(frame, event, _):
        if event == "call" and frame.f_code.co_name == "fbx_objects_elements":
            signal.raise_signal(sign)

    Path("out").mkdir()
    Path("out/a_csv.fbx").write_text("earlier")
    sys.setprofile(profile)
    try:
        status = ikgat("bake", "takes", "-o", "out", "--format", "fbx", "--overwrite", *QUICK)[0]
    finally:
        sys.setprofile(None)
    assert (status, written("out"), Path("out/a_csv.fbx").read_text()) == (130, ["a_csv.fbx"], "earlier")
