"""From a video to keys through the API, the panel and the command, beside MediaPipe's own tracking of the same file."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Final

import av
import bpy

import blender_ikgat as ikgat
from blender_ikgat import pipeline, video
from blender_ikgat.addon import quiet
from blender_ikgat.video.decoding import Footage
from tools.demo import VIDEO

from .long_take import COMMAND, process
from .scoring import table

PEER: Final = (".venv-mediapipe/bin/python", str(Path(__file__).with_name("mediapipe_peer.py")))
"""MediaPipe 0.10.21 pins old packages, so `make bench` gives it an environment of its own."""
LONG_FRAMES, ROUNDS = 900, 2
BESIDE_MOCAP: Final = {"A tripod": "video/scored/still0.mp4", "From the waist up": "video/scored/desk0.mp4"}


def run(mocap: Path) -> str:
    ikgat.register()
    with tempfile.TemporaryDirectory() as folder:
        files = {"The example": VIDEO, "It, longer and at 1080p": _lengthened(Path(folder, "long.mp4"))}
        files |= {title: mocap.parent / name for title, name in BESIDE_MOCAP.items() if (mocap.parent / name).exists()}
        rows = [[title, *_row(path, Path(folder))] for title, path in files.items()]
    header = ["Video", "Frames", "Body", "MediaPipe Pose", "Times as fast", "With hands", "MediaPipe Holistic"]
    return f"""## Video

{table([*header, "Times as fast", "Panel", "Command", "Its peak memory"], rows)}

Frames a second by the clock on the wall, the best of {ROUNDS} runs in which the two take turns. *Body* and *With hands*
are the API's, from the file to the keys of a mannequin. They include the search for other people and the camera's
motion. MediaPipe 0.10.21 only tracks one person, with the same full pose model, and Holistic adds hands and face. The
panel and the command track hands too, and each starts a process. The other videos are 720p."""


def _row(path: Path, folder: Path) -> list[str]:
    count, cells = Footage.open(path).count, []
    for hands, peer in ((False, "Pose"), (True, "Holistic")):
        runs = [(_seconds(partial(_bake, path, hands)), _peer(path, peer)) for _ in range(ROUNDS)]
        ours, theirs = map(min, zip(*runs, strict=True))
        cells += [f"{count / ours:.0f}", f"{count / theirs:.0f}", f"{theirs / ours:.1f}"]
    bpy.ops.wm.read_homefile(use_empty=True)
    copy, peaks = shutil.copy(path, folder / f"take{path.suffix}"), []
    panel = _seconds(lambda: bpy.ops.ikgat.import_points(filepath=str(copy), bake=True))
    command = _seconds(lambda: peaks.append(process(*COMMAND, "bake", path, "-o", folder / "take.bvh")[1]))
    return [f"{count:,}", *cells, f"{count / panel:.0f}", f"{count / command:.0f}", f"{peaks[0] / 1e9:.2f} GB"]


def _bake(path: Path, hands: bool) -> None:
    ikgat.bake(video.read(path, hands))


def _seconds(work: Callable[[], object]) -> float:
    pipeline.CACHE.clear()
    start = time.perf_counter()
    with quiet.quietly():
        work()
    return time.perf_counter() - start


def _peer(path: Path, solution: str) -> float:
    return float(subprocess.check_output([*PEER, str(path), solution], stderr=subprocess.DEVNULL))


def _lengthened(path: Path) -> Path:
    """The example, played back and forth."""
    with av.open(str(VIDEO)) as source, av.open(str(path), "w") as output:
        frames = [frame.reformat(1920, 1080) for frame in source.decode(video=0)]
        stream = output.add_stream("libx264", 30, {"preset": "veryfast"})
        stream.width, stream.height = 1920, 1080
        for number, frame in enumerate(islice(cycle([*frames, *frames[-2:0:-1]]), LONG_FRAMES)):
            frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, 30), 0
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path
