"""Reading a bone's name: its side, and the parts of the body that it could be."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from . import vocabulary

_WORDS = {word for words in vocabulary.PARTS.values() for word in words}
_MARKS = vocabulary.TWIST | vocabulary.TIPS | vocabulary.HELPERS
_SIDES = {word: side for side, words in vocabulary.SIDES.items() for word in words}
_JAPANESE = sorted((word for word in _WORDS | _MARKS | set(_SIDES) if not word.isascii()), key=len, reverse=True)
_TOKEN = re.compile("|".join([*_JAPANESE, r"IK|FK|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]"]))
_GLUED = re.compile(
    "(.*?)(left|right|^l|^r|)({})(left|right|l|r|)({}|)".format(
        "|".join(sorted(_WORDS, key=len, reverse=True)), "|".join(sorted(_MARKS))
    )
)


@dataclass(frozen=True)
class Name:
    side: str
    """"left", "right" or ""."""
    word: str
    """The word of `vocabulary.PARTS` that it holds, or ""."""
    others: frozenset[str]
    """Its other words."""

    def could_be(self, part: str) -> bool:
        return self.word in vocabulary.PARTS[part] and not self.others & _MARKS

    def rank(self, part: str) -> float:
        """How far it is from the plainest name for `part`. Lower is better."""
        preferred = len(self.others & vocabulary.PREFERRED)
        return 0.1 * vocabulary.PARTS[part].index(self.word) + 0.3 * len(self.others) - preferred


@lru_cache(maxsize=4096)
def parse(name: str) -> Name:
    """Any namespace, prefix, suffix, letter case and spelling of the side give the same reading."""
    plain = unicodedata.normalize("NFKC", re.split(r"[:|]", name)[-1])
    tokens = [piece for token in _TOKEN.findall(plain) for piece in _unglued(token.lower())]
    side = next((_SIDES[token] for token in tokens if token in _SIDES), "")
    tokens = [token for token in tokens if token not in _SIDES]
    runs = [
        (start, end) for end in range(len(tokens) + 1) for start in range(end) if "".join(tokens[start:end]) in _WORDS
    ]
    # The last word says what a bone is, and those before it whose it is: "LeftHandIndex1" is no hand.
    start, end = max(runs, key=lambda run: (run[1], -run[0]), default=(0, 0))
    return Name(side, "".join(tokens[start:end]), frozenset(tokens[:start] + tokens[end:]))


def _unglued(token: str) -> list[str]:
    """The words of "leftupleg" or "lfemur", which no capital or separator sets apart."""
    match = None if token in _WORDS or token in _MARKS else _GLUED.fullmatch(token)
    return [piece for piece in match.groups() if piece] if match and (match[2] or not match[1]) else [token]


def is_twist(name: str) -> bool:
    return bool(parse(name).others & vocabulary.TWIST)


def is_tip(name: str) -> bool:
    return bool(parse(name).others & vocabulary.TIPS)


def is_helper(name: str) -> bool:
    return bool(parse(name).others & vocabulary.HELPERS)
