import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from blender_ikgat import bake, read
from blender_ikgat.core import rotation
from blender_ikgat.landmarks import axes
from tools import synthetic
from tools.plain_csv import write_csv

from .files import WALK, write_take


def test_a_source(ikgat):
    write_take(Path("mm.csv"), 1000 * WALK.positions @ axes("+y"))
    source = json.loads(ikgat("inspect", "mm.csv", "--json")[1])["source"]
    assert [source[key] for key in ("frames", "fps", "unit", "up", "handedness")] == [30, 30, "mm", "+y", "right"]
    assert source["roles"]["left_knee"] == "left_knee"
    assert "unit        cm" in ikgat("inspect", "mm.csv", "--unit", "cm")[1]


def test_a_bvh_file_is_both_a_source_and_a_rig(ikgat):
    ikgat("bake", "walk.csv", "-o", "out.bvh")
    found = json.loads(ikgat("inspect", "out.bvh", "--json")[1])
    assert (found["source"]["roles"]["left_knee"], found["rig"]["roles"]["left_shin"]) == ("LeftLeg", "LeftLeg")


def test_an_unknown_layout_is_refused_with_its_names_shown_harmlessly(ikgat):
    write_take(Path("odd.csv"), WALK.positions[:, :3], ["alpha", "beta", "gam\x1b[2Jma"])
    status, said, errors = ikgat("inspect", "odd.csv")
    assert (status, len(errors.splitlines())) == (1, 1)
    assert "alpha, beta" in said
    assert "\x1b" not in said + errors
    assert "error" in json.loads(ikgat("inspect", "odd.csv", "--json")[1])["source"]


def test_the_tilt_is_the_one_that_the_bake_takes_out(ikgat):
    walk, tilt = synthetic.points_of(synthetic.walk(4)), rotation.about(np.array([1.0, 0, 0]), np.radians(12))
    write_csv(replace(walk, positions=walk.positions @ tilt.T), Path("tilted.csv"))
    said = json.loads(ikgat("inspect", "tilted.csv", "--json")[1])["source"]["tilt"]
    assert said == round(bake(read("tilted.csv")).performance.tilt, 1) == pytest.approx(12, abs=2)
