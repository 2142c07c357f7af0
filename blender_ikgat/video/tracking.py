"""The whole job: decode, follow the people and the background through each shot, and put the result together."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Final, TypeVar

import numpy as np

from ..core.errors import SourceError
from ..core.lens import USUAL_FOCAL
from ..core.motion import Camera, Note, Points
from ..core.steps import Steps
from . import camera, cuts, hands, people, result
from .decoding import Footage
from .flow import Flow
from .tracker import Tracker
from .trails import Trail

T = TypeVar("T")
AHEAD: Final = 12
"""The frames by which decoding may run ahead of the tracker, and the background's flow behind it."""
MOST_THREADS: Final = 6


def track(path: Path, with_hands: bool) -> Steps[Points]:
    footage = Footage.open(path)
    hands_every = hands.stride(footage.rate) if with_hands else 0
    times: list[float] = []
    flows: list[Flow] = []
    trails: list[Trail] = []
    tracker: Tracker | None = None
    behind: deque[Future[None]] = deque()
    with (
        closing(footage.frames()) as frames,
        ThreadPoolExecutor(1) as decoder,
        ThreadPoolExecutor(1) as background,
        ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool,
    ):
        for frame, cut in _ahead(cuts.marked(frames), decoder):
            if cut or not tracker:
                trails += tracker.finish() if tracker else []
                tracker = Tracker(frame, pool, hands_every)
                flows.append(Flow())
            tracker.step(frame)
            behind.append(background.submit(flows[-1].add, frame, tracker.boxes()))
            while len(behind) > AHEAD:
                behind.popleft().result()
            times.append(frame.time)
            yield min(len(times) / footage.count, 1.0)
        trails += tracker.finish() if tracker else []
    for job in behind:
        job.result()
    footage.check_decoded(len(times))
    return _points(footage, frame.size, np.array(times), flows, trails, hands_every)


def _ahead(items: Iterator[T], worker: Executor) -> Iterator[T]:
    jobs = deque(worker.submit(next, items, None) for _ in range(AHEAD))
    while (item := jobs.popleft().result()) is not None:
        jobs.append(worker.submit(next, items, None))
        yield item


def _points(
    footage: Footage, size: tuple[int, int], times: np.ndarray, flows: list[Flow], trails: list[Trail], hands_every: int
) -> Points:
    starts = [flow.spans[0].first for flow in flows[1:]]
    everyone = people.of(trails, times, np.searchsorted(starts, np.arange(len(times)), "right"))
    if not everyone:
        raise SourceError("Nobody was found in the video. Film someone so that their head and trunk show.")
    spans = [span for flow in flows for span in flow.spans]
    focal = footage.focal * float(np.hypot(*size)) / max(size) or camera.focal_length(spans)
    turns, travels = camera.motion(spans, times, focal or USUAL_FOCAL)
    filmed = Camera(size, focal * max(size), turns, travels, tuple(times[starts].tolist()), str(footage.path.resolve()))
    return result.points(everyone, times, filmed, _notes(footage, filmed), hands_every)


def _notes(footage: Footage, filmed: Camera) -> list[Note]:
    notes = []
    if footage.stride > 1:
        notes.append(Note("assumed", f"The video's rate is high, so one frame in {footage.stride} was tracked."))
    if filmed.cuts:
        shots = f"The video has {len(filmed.cuts) + 1} shots, and each was tracked by itself."
        notes.append(Note("assumed", shots, code="cuts"))
    return notes
