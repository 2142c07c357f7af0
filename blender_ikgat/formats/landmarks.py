"""JSON files of landmarks, whole or with one frame a line."""

from __future__ import annotations

import json
import re
from pathlib import Path

from ..errors import SourceError
from ..motion import Points
from . import document, limits

_BETWEEN = re.compile(r"[\s,\0]*")


def points(path: Path) -> Points:
    if path.stat().st_size > limits.JSON_BYTES:
        raise SourceError(f"It is over the limit for JSON, {limits.JSON_BYTES >> 20} MB. Save the take as NPY or CSV.")
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), "replace")
    del data
    decoder, values, at = json.JSONDecoder(strict=False, parse_int=float), [], 0
    try:
        while (at := _BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        if error.pos > len(text.rstrip()) - 40 or error.msg.startswith("Unterminated"):
            raise SourceError(f"It is cut short or no JSON, at line {error.lineno:,}. Export it again.") from error
        place = f"line {error.lineno:,}, column {error.colno:,}"
        raise SourceError(f"It is not valid JSON: {error.msg} at {place}. Correct it or export it again.") from error
    except RecursionError:
        raise SourceError("Its JSON is nested too deeply to be a take. Export a list of frames.") from None
    del text
    return document.points(values[0] if len(values) == 1 else values)
