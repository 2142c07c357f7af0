import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from blender_ikgat import pipeline, report
from blender_ikgat.core.motion import Note
from blender_ikgat.report import pictures, plots
from tools import synthetic


@pytest.fixture(scope="module")
def bake():
    points = synthetic.points_of(synthetic.walk(2.0))
    return pipeline.bake(replace(points, notes=(Note("warning", "Lost <b>a wrist</b>", ((0.5, 0.9),)),)))


def test_the_page_stands_alone_and_keeps_names_as_text(bake):
    page = report.page(bake, "<script>.csv")
    assert not re.search(r"<script|<b>|src=|href=|url\(|nan", page)
    assert "Lost &lt;b&gt;a wrist" in page
    drawings = [ElementTree.fromstring(each) for each in re.findall(r"<svg.*?</svg>", page)]
    assert len(drawings) == 8
    assert "left foot" in page


def test_the_figure_lies_on_its_points(bake):
    assert pictures.distances(bake, np.arange(60)).max() < 0.03


def test_a_single_frame_has_a_page():
    assert "nan" not in report.page(pipeline.bake(synthetic.points_of(synthetic.walk(1 / 30))), "pose")


def test_a_long_plot_is_small_and_keeps_its_peak():
    values = np.zeros(400_000)
    values[123_456] = 50
    drawing = plots.curves(plots.Clock(0, 120, len(values)), {"middle": values}, "")
    assert len(drawing) < 40_000
    assert min(map(float, re.findall(r",([\d.]+)", drawing.rpartition("<path")[2]))) == 10


def test_spans_cover_their_frames():
    assert plots.Clock(1.0, 2, 5).spans(np.array([1, 0, 0, 1, 1], bool)) == [(0.75, 1.25), (2.25, 3.25)]
