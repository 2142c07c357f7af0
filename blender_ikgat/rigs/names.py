"""Reading a bone's name: its side, and the parts of the body that it could be."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from ..core.name_parts import SIDE_WORDS, pattern, split_namespace
from . import vocabulary

_WORDS = {word for words in vocabulary.PARTS.values() for word in words}
_MARKS = vocabulary.TWIST | vocabulary.TIPS | vocabulary.HELPERS
_TOKEN = pattern("IK", "FK", *(word for word in _WORDS | _MARKS if not word.isascii()))
_GLUED = re.compile(
    "(.*?)(left|right|^l|^r|)({})(left|right|l|r|)({}|)".format(
        "|".join(sorted(_WORDS, key=len, reverse=True)), "|".join(sorted(_MARKS))
    )
)
_PREFIXED = 0.8
"""A word in this share of a rig's names is the character's, and says nothing of a bone."""
_LEGIBLE = 0.2


@dataclass(frozen=True)
class Name:
    side: str
    """"left", "right" or ""."""
    word: str
    """The word of `vocabulary.PARTS` that it holds, or ""."""
    others: frozenset[str]
    """Its other words."""

    @property
    def is_twist(self) -> bool:
        return bool(self.others & vocabulary.TWIST)

    @property
    def is_tip(self) -> bool:
        return bool(self.others & vocabulary.TIPS)

    @property
    def is_helper(self) -> bool:
        return bool(self.others & vocabulary.HELPERS)

    @property
    def is_deform(self) -> bool:
        return vocabulary.DEFORM in self.others

    def could_be(self, part: str) -> bool:
        return self.word in vocabulary.PARTS[part] and not self.others & _MARKS

    def rank(self, part: str) -> float:
        """How far it is from the plainest name for `part`. Lower is better."""
        preferred = sum(vocabulary.PREFERRED.get(word, 0) for word in self.others)
        return 0.1 * vocabulary.PARTS[part].index(self.word) + 0.3 * len(self.others) - preferred


BLANK = Name("", "", frozenset())


@lru_cache(maxsize=8)
def read(names: tuple[str, ...]) -> tuple[Name, ...]:
    """The names of one rig. Any namespace, prefix, suffix, letter case and spelling of the side give the same reading.

    Where few of them hold a known word, those few do so by chance, and no name is taken to say anything.
    """
    split = [_tokens(name) for name in names]
    counts = Counter(token for tokens in split for token in set(tokens))
    everywhere = {token for token, count in counts.items() if count > _PREFIXED * len(names)} - {vocabulary.DEFORM}
    parsed = tuple(_parse(_without(tokens, everywhere)) for tokens in split)
    legible = sum(bool(name.word) for name in parsed) >= min(_LEGIBLE * len(names), 20)
    return parsed if legible else (BLANK,) * len(names)


def _tokens(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", split_namespace(name)[1])
    return [piece for token in _TOKEN.findall(plain) if not token.isdigit() for piece in _unglued(token.lower())]


def _without(tokens: list[str], once: set[str]) -> list[str]:
    return [token for index, token in enumerate(tokens) if token not in once or token in tokens[:index]]


def _parse(tokens: list[str]) -> Name:
    side = next((SIDE_WORDS[token] for token in tokens if token in SIDE_WORDS), "")
    tokens = [token for token in tokens if token not in SIDE_WORDS]
    runs = [run for run in combinations(range(len(tokens) + 1), 2) if "".join(tokens[slice(*run)]) in _WORDS]
    # The last word says what a bone is, and those before it whose it is: "LeftHandIndex1" is no hand.
    start, end = max(runs, key=lambda run: (run[1], -run[0]), default=(0, 0))
    return Name(side, "".join(tokens[start:end]), frozenset(tokens[:start] + tokens[end:]))


def _unglued(token: str) -> list[str]:
    """The words of "leftupleg" or "lfemur", which no capital or separator sets apart."""
    match = None if token in _WORDS or token in _MARKS else _GLUED.fullmatch(token)
    return [piece for piece in match.groups() if piece] if match and (match[2] or not match[1]) else [token]
