"""Splitting the name of a point or a bone into its namespace, its words and its side."""

from __future__ import annotations

import re
from typing import Final

SIDE_WORDS: Final = {
    **dict.fromkeys(("left", "lft", "lf", "lt", "l", "左"), "left"),
    **dict.fromkeys(("right", "rgt", "rt", "r", "右"), "right"),
}
"""The longest spellings first."""
_COPY: Final = re.compile(r"\.\d{3}$")


def pattern(*whole: str) -> re.Pattern[str]:
    """Finds the words of a name, in any case and with any separators. The words in `whole` are never split."""
    words = (r"[A-Z]+(?![a-z])", "[A-Z]?[a-z]+", r"\d+", r"[^\W\d_]")
    return re.compile("|".join([*sorted(whole, key=len, reverse=True), *words]))


def split_namespace(name: str) -> tuple[str, str]:
    """A name's namespace and the rest, without the ".001" that Blender gives a second object of one name."""
    namespace, _, rest = _COPY.sub("", name.strip()).replace("|", ":").rpartition(":")
    return namespace, rest


def copy_of(name: str) -> str:
    """The ".001" at the end of `name`, if any."""
    return found[0] if (found := _COPY.search(name)) else ""
