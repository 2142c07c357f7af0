import json
import os
from pathlib import Path

import pytest

from blender_ikgat import formats
from blender_ikgat.cli import batch, job

from .files import write_take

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
    assert written("out") == [batch.JOURNAL, "a_csv.bvh", "a_txt.bvh", "day 2/b.bvh"]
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
    Path("takes", batch.JOURNAL).write_text(json.dumps({"version": 99}))
    status, _, errors = ikgat("bake", "takes", "-o", "takes")
    assert status == 1
    assert f"{batch.JOURNAL} is of version 99" in errors


def test_each_take_gets_its_report(ikgat):
    assert ikgat("bake", "walk.csv", "-o", "out/", "--format", "npz", *QUICK, "--report")[0] == 0
    assert written("out") == [batch.JOURNAL, "walk.html", "walk.npz"]
