"""Follows everyone through one shot, frame by frame.

The networks run in a pool of threads. A frame's bodies are started before the last frame's are done, in regions
that are extrapolated. Results are taken in a fixed order, so the same video always gives the same trails.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from typing import Any, Final

import numpy as np

from ..core.rotation import Array
from . import appearance, hands, networks, trails
from .frames import Frame, as_complex
from .networks import Body, Detection, Extent
from .search import Search
from .trails import Follower, Sighting, Trail

MOST_AT_ONCE: Final = 8
SEARCH_SECONDS: Final = 0.3
"""The time between two searches. They come in every frame at a shot's start, and while nobody is in view."""
FIRST_SEARCHES: Final = 10
HISTORY_SECONDS, HISTORY_BYTES = 6.0, 192 << 20
"""The most that is kept of the latest frames. Someone who is found late is followed back through them."""
RETRY_SECONDS: Final = 0.6
"""For so long, someone who is lost is looked for where they last were."""
SETTLING: Final = 3
"""A new region is refined so many times on one frame, and must hold a body each time."""
STARTING_CLARITY: Final = 0.66
MOST_WAITING: Final = 8
"""Jobs in the pool, each of which holds a frame."""

Looks = dict[Follower, Future[Sighting | None]]


class Tracker:
    def __init__(self, first: Frame, pool: Executor, hands_every: int) -> None:
        """Hands are looked for in one frame of `hands_every`, or in none if that is 0."""
        self._trails: list[Trail] = []
        self._pool, self._hands_every = pool, hands_every
        self._followers: list[Follower] = []
        self._lost: list[Follower] = []
        self._history: deque[Frame] = deque()
        self._search, self._searches, self._searched = Search(first), 0, first.time
        self._searching: tuple[Frame, Future[list[Detection]]] | None = None
        self._jobs: deque[Future[Any]] = deque()
        self._started: tuple[Frame, Looks] | None = None

    def step(self, frame: Frame) -> None:
        """Start on `frame`, and finish the one before."""
        looks = {each: self._pool.submit(trails.look, frame, each.ahead) for each in self._followers if each.is_clear}
        before, self._started = self._started, (frame, looks)
        if before:
            self._complete(*before)

    def _complete(self, frame: Frame, looks: Looks) -> None:
        self._remember(frame)
        self._follow(frame, looks)
        self._lost = [each for each in self._lost if frame.time - each.time < RETRY_SECONDS]
        self._lost = [each for each in self._lost if not self._adopt(frame, each.extent)]
        hurried = self._searches < FIRST_SEARCHES or not self._followers
        if hurried or frame.time - self._searched > SEARCH_SECONDS - 1e-3:
            self._collect()
            if tile := self._search.next(frame, self.boxes(), hurried):
                self._searching = frame, self._submit(networks.detect, frame, tile)
            self._searches, self._searched = self._searches + 1, frame.time

    def finish(self) -> list[Trail]:
        if self._started:
            self._complete(*self._started)
        self._collect()
        return self._trails

    def boxes(self) -> list[Array]:
        """The least and greatest corner of a box about each person in the latest frame."""
        bodies = (each.last.body for each in self._followers)
        margins = ((body.image, 0.2 * body.extent.radius) for body in bodies)
        return [as_complex(np.stack([image.min(0) - margin, image.max(0) + margin])) for image, margin in margins]

    def _collect(self) -> None:
        """Follow whoever the last search found."""
        if self._searching:
            (frame, job), self._searching = self._searching, None
            for found in job.result():
                if not any(_has_face(body, found) for body in self._bodies(frame)):
                    self._adopt(frame, found.extent)

    def _remember(self, frame: Frame) -> None:
        self._history.append(frame)
        most = HISTORY_BYTES // (sum(plane.size for plane in frame.planes) + frame.thumbnail.size)
        while len(self._history) > most or frame.time - self._history[0].time > HISTORY_SECONDS:
            self._history.popleft()

    def _follow(self, frame: Frame, looks: Looks) -> None:
        """Where two followers land on one body, it stays with the one whose person it looks like."""
        followers, self._followers = self._followers, []
        sightings = [looks[each].result() if each in looks else each.look(frame) for each in followers]
        self._lost += [each for each, sighting in zip(followers, sightings, strict=True) if not sighting]
        found = [(each, sighting) for each, sighting in zip(followers, sightings, strict=True) if sighting]
        if len(found) > 1:
            found.sort(key=lambda pair: float(appearance.difference(pair[0].colours, pair[1].colours)))
        for follower, sighting in found:
            if not _among(sighting.body, (each.last.body for each in self._followers)):
                self._add(follower, frame, sighting)
                self._followers.append(follower)

    def _adopt(self, frame: Frame, extent: Extent) -> bool:
        """Start a trail if somebody new is there, and follow them back through the history and on to the present."""
        known, sighting = self._bodies(frame), None
        for _ in range(SETTLING * (len(known) < MOST_AT_ONCE)):
            sighting = trails.look(frame, extent)
            if not sighting or _among(sighting.body, known, 2):
                return False
            extent = sighting.body.extent
        if not sighting or sighting.body.clarity < STARTING_CLARITY:
            return False
        trail = {frame.index: sighting}
        self._seek_hands(frame, sighting)
        self._run(Follower(trail, frame), (each for each in reversed(self._history) if each.index < frame.index))
        if self._run(forwards := Follower(trail, frame), (each for each in self._history if each.index > frame.index)):
            self._followers.append(forwards)
        self._trails.append(trail)
        return True

    def _run(self, follower: Follower, frames: Iterable[Frame]) -> bool:
        """Whether the body lasts through all of `frames`."""
        for frame in frames:
            sighting = follower.look(frame)
            if not sighting or _among(sighting.body, self._bodies(frame)):
                return False
            self._add(follower, frame, sighting)
        return True

    def _add(self, follower: Follower, frame: Frame, sighting: Sighting) -> None:
        self._seek_hands(frame, sighting)
        follower.add(frame, sighting)

    def _seek_hands(self, frame: Frame, sighting: Sighting) -> None:
        for side in hands.worth_seeking(frame, sighting.body, self._hands_every) if self._hands_every else ():
            sighting.hands[side] = self._submit(hands.find, frame, sighting.body, side)

    def _bodies(self, frame: Frame) -> list[Body]:
        return [trail[frame.index].body for trail in self._trails if frame.index in trail]

    def _submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        while len(self._jobs) >= MOST_WAITING:
            self._jobs.popleft().result()
        self._jobs.append(self._pool.submit(work, *arguments))
        return self._jobs[-1]


def _among(body: Body, others: Iterable[Body], leeway: float = 1) -> bool:
    return any(trails.separation(body, other) < leeway * trails.SAME_BODY for other in others)


def _has_face(body: Body, found: Detection) -> bool:
    return bool(abs(as_complex(body.image[0]) - found.face) < 0.25 * min(body.extent.radius, found.extent.radius))
