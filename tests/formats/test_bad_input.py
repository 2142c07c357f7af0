"""Whatever a file holds, reading it gives sound points or one clear line."""

import json
import os
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blender_ikgat import formats
from blender_ikgat.core.errors import IKGATError, SourceError
from blender_ikgat.formats import size_limits

from .c3d_file import c3d
from .takes import FLAT, NAMES, XYZ, plain_rows, text, trc_rows
from .test_arrays import npy, npz
from .test_bvh import figure
from .test_landmarks import NAMED, UNNAMED
from .test_table import long_rows

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
SEEDS = {
    "wide.csv": text(row[:16] for row in plain_rows()[:7]).encode(),
    "long.csv": text([["frame", "name", "x", "y", "z"], *long_rows()[:50]]).encode(),
    "bare.dat": text(FLAT[:5, :12], " ").encode(),
    "motive.csv": text(
        [
            ["Export Frame Rate", 60, "Length Units", "Meters"],
            ["", "Type", *["Rigid Body"] * 7, *["Marker"] * 3],
            ["", "Name", *["head"] * 7, *["toe"] * 3],
            ["", "", *["Rotation"] * 4, *["Position"] * 6],
            ["Frame", "Time", *"XYZWXYZXYZ"],
            *([n, n / 60, 0, 0, 0, 1, *FLAT[n, :6]] for n in range(4)),
        ]
    ).encode(),
    "take.trc": text((row[:14] for row in trc_rows(frames=4)[:10]), "\t").encode(),
    "take.json": json.dumps(NAMED["Kinect"]["Poses"][:2]).encode(),
    "people.json": json.dumps(UNNAMED["OpenPose"][:2]).encode(),
    "take.npy": npy(XYZ[:2, :6]),
    "take.npz": npz(joints=XYZ[:2, :6], fps=30),
    "results.npy": npy({"motion": XYZ[:1, :6], "text": ["walks"], "lengths": np.array([1])}),
    "take.c3d": c3d(NAMES[:4], 1000 * XYZ[:3, :4]),
    "take.bvh": figure().encode(),
}
SPLICES = [
    b"\n",
    b",",
    b"\t",
    b" ",
    b'"',
    b"{",
    b"}",
    b"[",
    b"]",
    b"\0",
    b"\xff\xff",
    b"-",
    b"nan",
    b"1e999",
    b"9" * 30,
]

pytestmark = pytest.mark.filterwarnings("error")


def check(path):
    """Whether the file was read. Either way, the result must be fit to use."""
    try:
        points = formats.read(path)
    except SourceError as error:
        assert str(error).startswith(f"{path.name}: ")
        assert "\n" not in str(error)
        return False
    assert points.positions.shape == (len(points.times), len(set(points.names)), 3)
    assert np.isfinite(points.times).all()
    assert (np.diff(points.times) > 0).all()
    assert not np.isinf(points.positions).any()
    if points.confidence is not None:
        assert points.confidence.shape == points.positions.shape[:2]
        assert ((points.confidence >= 0) & (points.confidence <= 1)).all()
    return True


def mutated(content, chance):
    data = bytearray(content)
    for _ in range(chance.randint(1, 4)):
        at, other = (chance.randrange(len(data) + 1) for _ in range(2))
        span = chance.choice([0, 1, 1, 2, 8, 60, len(data)])
        same_length = chance.randbytes(min(span, 8))
        data[at : at + span] = chance.choice([b"", chance.choice(SPLICES), data[other : other + span], same_length])
    return bytes(data)


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files(tmp_path, name):
    path = tmp_path / name
    path.write_bytes(SEEDS[name])
    assert check(path)
    for seed in range(ROUNDS):
        path.write_bytes(mutated(SEEDS[name], random.Random(seed)))
        check(path)


KEYS = st.sampled_from(["x", "y", "z", "name", "id", "time", "fps", "frames", "joints", "people", "position", "0", "1"])
VALUES = st.none() | st.booleans() | st.floats() | st.integers(0, 3) | KEYS | st.just([1.0, 2.0, 3.0])


@given(st.recursive(VALUES, lambda inner: st.lists(inner, max_size=8) | st.dictionaries(KEYS, inner), max_leaves=40))
def test_any_json(tmp_path_factory, value):
    path = tmp_path_factory.mktemp("json") / "take.json"
    path.write_text(json.dumps(value))
    check(path)


@given(st.lists(st.lists(st.floats(-9, 9) | st.integers(0, 2) | KEYS | st.just(""), max_size=10), max_size=8))
def test_any_table(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("table") / "take.csv"
    path.write_text(text(rows))
    check(path)


@pytest.mark.parametrize("suffix", formats.SUFFIXES)
@pytest.mark.parametrize(
    "content", [b"", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0", b"Dear reader,\nthis is a letter.\n"]
)
def test_what_is_no_take_is_refused_whatever_its_name(read, suffix, content):
    with pytest.raises(SourceError, match="empty" if not content else "take"):
        read(content, f"take{suffix}")


@pytest.mark.parametrize("name", ["take.json", "take.npy", "take.bvh", "take.trc"])
def test_a_file_is_known_by_its_content_under_another_name(read, name):
    assert read(SEEDS[name], "take.txt").names == read(SEEDS[name], name).names


@pytest.mark.parametrize(
    "content",
    [text(plain_rows())[:-200], text(trc_rows()[:-5], "\t"), text(trc_rows(frames=10**9), "\t")],
    ids=["within a row", "by rows", "a billion frames"],
)
def test_text_that_is_cut_short(read, content):
    with pytest.raises(SourceError, match="cut short"):
        read(content)


@pytest.mark.parametrize("name", ["wide.csv", "take.json", "take.npy", "take.c3d", "take.bvh"])
@pytest.mark.parametrize("limit", ["SAMPLES", "FILE_BYTES"])
def test_limits(read, monkeypatch, name, limit):
    monkeypatch.setattr(size_limits, limit, 3)
    with pytest.raises(SourceError, match="limit"):
        read(SEEDS[name], name)


def test_a_missing_file_and_a_folder(tmp_path):
    for path, cause in ((tmp_path / "gone.csv", "no such file"), (tmp_path, "folder")):
        with pytest.raises(SourceError, match=cause):
            formats.read(path)


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.bvh").write_text("old")
    with pytest.raises(IKGATError, match="No space"), formats.atomic.replacing(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.bvh", "old")]
