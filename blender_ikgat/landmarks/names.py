"""Take one point's name apart: whose it is, which side, and which part of the body."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..core import name_parts
from ..core.name_parts import copy_of, split_namespace
from .vocabulary import CENTRAL_WORDS, FILLER, NECK_WORDS, SIDED_WORDS, SPINE_WORDS

_PIECES = name_parts.pattern()
SIDE_WORDS = {word: side for word, side in name_parts.SIDE_WORDS.items() if word != "lf"}
"""Motive's "LFArm" is a forearm."""
_SLIMEVR = {"human://WAIST": "pelvis", "human://HIP": "pelvis"}
_INNER_SIDE = re.compile(r"(?<=[a-z]{3})(?=(left|right|l|r)\w{2})")
_NUMBERED = re.compile(r"([a-z]+?)(\d*)")


class Name(NamedTuple):
    subject: str
    """What stands before the part: "Anna" in "Anna:LASI" and in "Anna_LeftArm"."""
    part: str
    """With its side, as "left_knee". "spine" and "neck" stand for any point of those chains; "" is unknown."""
    word: str = ""
    rank: tuple[int, ...] = ()
    """The order along a chain. Elsewhere, the lowest is the surest name for the part."""


@lru_cache(maxsize=4096)
def parse(name: str) -> Name:
    """The longest ending of `name` that is a known word decides. What precedes it is the subject."""
    namespace, text = split_namespace(_SLIMEVR.get(name, name.removeprefix("human://")))
    text = text.removesuffix("_3D")  # Apple Vision's.
    copy = int(copy_of(name)[1:] or 0)
    pieces = [piece for piece in _PIECES.finditer(text) if piece[0].lower() not in FILLER]
    words = [str(int(piece[0])) if piece[0].isdecimal() else piece[0].lower() for piece in pieces]
    for first in range(len(words)):
        for side, word in _readings(words[first:]):
            if meaning := _look_up(side, word):
                if any(word in SIDE_WORDS for word in words[:first][-1:]):  # "LeftEyeHead" is no head.
                    return Name(namespace, "")
                prefix = text[: pieces[first - 1].end()] if first else ""
                return Name(":".join(filter(None, (namespace, prefix))), meaning[0], word, (*meaning[1:], copy))
    return Name(namespace, "")


def _readings(words: list[str]) -> Iterator[tuple[str, str]]:
    """Each way to take `words` as a side, or none, and a word."""
    whole = "".join(words)
    yield "", whole
    for index, word in enumerate(words):
        if word in SIDE_WORDS:
            yield SIDE_WORDS[word], "".join(words[:index] + words[index + 1 :])
    for spelling, side in SIDE_WORDS.items():
        if whole.startswith(spelling):
            yield side, whole.removeprefix(spelling)
    for spelling, side in SIDE_WORDS.items():
        if whole.endswith(spelling):
            yield side, whole.removesuffix(spelling)
    for found in _INNER_SIDE.finditer(whole):  # In one case throughout, "WaistLFront" has no pieces.
        yield SIDE_WORDS[found[1]], whole[: found.start()] + whole[found.end(1) :]


def _look_up(side: str, word: str) -> tuple[str, int, int] | None:
    if side:
        part, rank = SIDED_WORDS.get(word, ("", 0))
        return (f"{side}_{part}", rank, 0) if part else None
    if word in CENTRAL_WORDS:
        return (*CENTRAL_WORDS[word], 0)
    stem, number = found.groups() if (found := _NUMBERED.fullmatch(word)) else ("", "")
    for part, chain in (("spine", SPINE_WORDS), ("neck", NECK_WORDS)):
        if word in chain:
            return part, chain.index(word), 0
        if stem in chain:
            return part, chain.index(stem), int(number)
    return None
