"""Joins trails into people, by their colours and by where one trail ends and the next begins."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Final

import numpy as np

from ..core.rotation import Array
from ..core.tracks import quantile
from . import appearance
from .trails import CLEAR, Trail

CHANGE, CHANGE_SECONDS = 0.1, 0.4
"""A trail whose colours differ by so much, between the moments before and after a frame, may have changed person."""
ALIKE: Final = 0.07
"""Trails whose colours differ by less are of one person."""
NEARNESS_GAIN: Final = 3.0
"""One trail that takes up where another left off may differ so many times more."""
WALK: Final = 2.0
"""How far someone gets unseen in a second, in their own radii."""
LEAST_SECONDS: Final = 0.5
"""Someone who is seen clearly for less is left out, unless nobody is seen for longer."""
MOST_PEOPLE: Final = 12


@dataclass(frozen=True, eq=False)
class _Person:
    trail: Trail
    colours: Array
    pieces: tuple[tuple[int, int], ...]
    """The first and last frame of each trail that was joined."""

    @classmethod
    def of(cls, trail: Trail, pieces: tuple[tuple[int, int], ...] = ()) -> _Person:
        sightings = list(trail.values())
        colours = quantile(np.stack([sighting.colours for sighting in sightings[:: len(sightings) // 200 + 1]]))
        return cls(trail, colours, pieces or ((min(trail), max(trail)),))


def of(trails: list[Trail], times: Array, shots: Array) -> list[Trail]:
    """Everyone, the main performer first: whoever is largest for longest. `shots` numbers each frame's shot."""
    step = float(np.median(np.diff(times))) if len(times) > 1 else 1.0
    reach = max(round(CHANGE_SECONDS / step), 2)
    pieces = [_trimmed(piece) for trail in trails for piece in _split(trail, reach)]
    found = [each.trail for each in _joined([_Person.of(piece) for piece in pieces if piece], times, shots)]
    found.sort(key=lambda trail: -sum(each.body.extent.radius * each.body.clarity for each in trail.values()))
    clear = [sum(each.body.clarity >= CLEAR for each in trail.values()) * step for trail in found]
    enough = min(LEAST_SECONDS, times[-1] / 2)
    return [trail for trail, seconds in zip(found, clear, strict=True) if seconds >= enough][:MOST_PEOPLE]


def _trimmed(trail: Trail) -> Trail:
    """Without its unclear ends, where the network held on to somebody who had gone."""
    clear = [index for index, sighting in trail.items() if sighting.body.clarity >= CLEAR]
    return {index: trail[index] for index in range(min(clear), max(clear) + 1)} if clear else {}


def _split(trail: Trail, reach: int) -> list[Trail]:
    """Cut where the colours change. Pieces of one person are joined again, since each takes up from the last."""
    indices = sorted(trail)
    if len(indices) < 2 * reach:
        return [trail]
    colours = np.stack([trail[index].colours for index in indices])
    totals, counts = (np.cumsum(each, 0, float) for each in (np.nan_to_num(colours), np.isfinite(colours)))
    sums, shown = (each[reach:] - each[:-reach] for each in (totals, counts))
    means = sums / np.where(shown > reach / 2, shown, np.nan)
    changes = np.nan_to_num(appearance.difference(means[:-reach], means[reach:]))
    cuts = [0, len(indices)]
    while changes.size and changes.max() > CHANGE:
        cuts.append((at := int(changes.argmax())) + reach + 1)
        changes[max(at - reach, 0) : at + reach] = 0
    return [{index: trail[index] for index in indices[start:end]} for start, end in pairwise(sorted(cuts))]


def _joined(people: list[_Person], times: Array, shots: Array) -> list[_Person]:
    """The best match is joined first, which rules out any worse one that would put a person in two places."""
    costs = {pair: cost for pair in combinations(people, 2) if (cost := _cost(*pair, times, shots)) < ALIKE}
    while costs:
        one, other = pair = min(costs, key=costs.__getitem__)
        both = _Person.of(one.trail | other.trail, one.pieces + other.pieces)
        people = [each for each in people if each not in pair]
        costs = {each: cost for each, cost in costs.items() if one not in each and other not in each}
        costs |= {(each, both): cost for each in people if (cost := _cost(each, both, times, shots)) < ALIKE}
        people.append(both)
    return people


def _cost(one: _Person, other: _Person, times: Array, shots: Array) -> float:
    pieces = sorted((piece, owner) for owner, person in enumerate((one, other)) for piece in person.pieces)
    nearness = 0.0
    for ((_, end), before), ((start, _), after) in pairwise(pieces):
        if start <= end:
            return np.inf
        if before != after and shots[start] == shots[end]:
            left, came = (one, other)[before].trail[end].body.extent, (one, other)[after].trail[start].body.extent
            gap = times[start] - times[end]
            apart = abs(came.hips - left.hips) / max(left.radius, came.radius) + abs(np.log(came.radius / left.radius))
            nearness = max(nearness, np.exp(-((apart / (0.5 + WALK * gap)) ** 2) - gap / 2))
    return float(appearance.difference(one.colours, other.colours)) / (1 + NEARNESS_GAIN * nearness)
