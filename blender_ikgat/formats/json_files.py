"""JSON files of landmarks, whole or with one frame a line."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from ..core.errors import SourceError
from ..core.motion import Points
from . import document, size_limits

_NEXT = re.compile(r"[^\s,\0]")
_LOOSE = re.compile(r"""("[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?)|(?://|#).*|,(?=\s*+[\]}])""")
"""A string, or else a comment or a trailing comma."""


def points(path: Path) -> Points:
    return document.points(load(path))


def load(path: Path) -> Any:
    if path.stat().st_size > size_limits.JSON_BYTES:
        raise SourceError(
            f"It is over the limit for JSON, {size_limits.JSON_BYTES >> 20} MB. Save the take as NPY or CSV."
        )
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), "replace")
    del data
    try:
        values = _decoded(text)
    except json.JSONDecodeError as error:
        if 0 < error.pos > len(text.rstrip()) - 8 or error.msg.startswith("Unterminated"):
            raise SourceError(f"Its JSON is cut short in line {error.lineno:,}. Export it again.") from error
        place = f"line {error.lineno:,}, column {error.colno:,}"
        raise SourceError(f"It is not valid JSON: {error.msg} at {place}. Correct it or export it again.") from error
    except RecursionError:
        raise SourceError("Its JSON is nested too deeply to be a take. Export a list of frames.") from None
    return values[0] if len(values) == 1 else values


def _decoded(text: str, loose: bool = False) -> list[Any]:
    """Each value in `text`. What people leave in a file that they edit by hand is passed over."""
    decoder, values, at = json.JSONDecoder(strict=False, parse_int=float), [], 0
    try:
        while found := _NEXT.search(text, at):
            value, at = decoder.raw_decode(text, found.start())
            values.append(value)
    except json.JSONDecodeError as error:
        if loose or text[error.pos : error.pos + 1] not in tuple("/#,]}"):
            raise
        return _decoded(_LOOSE.sub(lambda found: found[1] or " " * len(found[0]), text), loose=True)
    return values
