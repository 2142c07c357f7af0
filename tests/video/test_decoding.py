"""Any phone's file gives the same upright picture, on its own clock."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blender_ikgat import video
from blender_ikgat.core.errors import IKGATError, SourceError
from blender_ikgat.network import model
from blender_ikgat.video import decoding
from blender_ikgat.video.decoding import Footage
from blender_ikgat.video.frames import Region, sample

from . import clips

MIDDLE = Region(320 + 180j, 256)


def first(path):
    return next(Footage.open(path).frames())


@pytest.mark.parametrize(
    ("name", "change", "options"),
    [
        ("plain.mp4", lambda picture: picture, {}),
        ("on_its_side.mov", lambda picture: np.rot90(picture, -1), {"rotation": 90}),
        ("upside_down.mp4", lambda picture: np.rot90(picture, 2), {"rotation": 180}),
        ("ten_bits.mkv", lambda picture: picture, {"pixels": "yuv422p10le"}),
        ("narrow_pixels.mkv", lambda picture: picture[:, ::2], {"aspect": 2}),
        ("ümlaut: 1.webm", lambda picture: picture, {"codec": "libvpx"}),
    ],
)
def test_a_file_gives_the_picture_that_was_filmed(tmp_path, name, change, options):
    frame = first(clips.write(tmp_path / name, [change(each) for each in clips.pictures()[:3]], **options))
    true = clips.pictures()[0, 52:308, 192:448].transpose(2, 0, 1) / 255
    assert frame.size == (640, 360) and np.abs(frame.crop(MIDDLE, 256) - true).mean() < 0.02


def test_an_uneven_rate_keeps_its_time_stamps(tmp_path):
    times = [0, 1 / 30, 2 / 30, 4 / 30, 8 / 30, 9 / 30]
    path = clips.write(tmp_path / "uneven.mp4", clips.pictures()[:6], times)
    assert [frame.time for frame in Footage.open(path).frames()] == pytest.approx(times)


def test_a_large_picture_is_scaled_down_and_a_fast_one_thinned(tmp_path):
    large = clips.pictures()[:1].repeat(4, 1).repeat(4, 2)
    assert first(clips.write(tmp_path / "large.mp4", large)).size == (1920, 1080)
    fast = Footage.open(clips.write(tmp_path / "fast.mp4", clips.pictures()[:40], np.arange(40) / 120))
    assert np.diff([frame.time for frame in fast.frames()]) == pytest.approx(1 / 60)


def test_the_lens_comes_from_the_metadata(tmp_path):
    tags = {f"com.apple.quicktime.{decoding.FOCAL_TAG}": "26"}
    path = clips.write(tmp_path / "phone.mov", clips.pictures()[:2], tags=tags)
    assert Footage.open(path).focal == pytest.approx(26 / 43.27, abs=1e-3)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]), "cut short"),
        (lambda path: path.write_bytes(b""), "cut short"),
        (lambda path: path.write_text("ffconcat version 1.0\nfile whole.mp4\n"), "cut short"),
        (lambda path: path.unlink(), "no such file"),
        (lambda path: clips.write(path, clips.pictures()[:3], [0, 1, 1300]), "limit of 20 minutes"),
        (lambda path: clips.write(path, clips.pictures()[:3, :32, :32]), "32 by 32"),
    ],
)
def test_a_bad_file_is_refused_in_one_line_before_it_is_tracked(tmp_path, spoil, said):
    clips.write(tmp_path / "whole.mp4", clips.pictures()[:2])
    spoil(clips.write(tmp_path / "take.mp4", clips.pictures()[:60]))
    with pytest.raises(SourceError, match=rf"^take\.mp4: .*{said}.*$"):
        next(video.read_steps(tmp_path / "take.mp4"))


def test_with_no_onnxruntime_a_video_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(model, "runtime", lambda: None)
    with pytest.raises(IKGATError, match="Video needs onnxruntime"):
        video.read(clips.EXAMPLE)


@given(st.floats(0, 8.9), st.floats(0, 5.9))
def test_a_sample_between_pixels_is_bilinear(x, y):
    plane = np.add.outer(20 * np.arange(7), 3 * np.arange(12)).astype(np.uint8)
    (found,) = sample((plane,), np.float32([x]), np.float32([y]), (10, 7))
    assert found == pytest.approx(3 * x + 20 * y, abs=1e-3)
