"""Settings are declared once, as dataclass fields, and the command and the panel list them from there."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import field, fields
from typing import Any, TypeVar

from .errors import IKGATError

T = TypeVar("T")


def option(default: T, description: str, choices: Collection[str] = ()) -> T:
    """A setting that users see, with the sentence that explains it."""
    return field(default=default, metadata={"description": description, "choices": choices})


def check_choices(settings: Any) -> None:
    """Refuse a setting that is not among its choices."""
    for setting in fields(settings):
        value, choices = getattr(settings, setting.name), setting.metadata.get("choices")
        if choices and value not in choices:
            raise IKGATError(f"{value!r} is no valid {setting.name}: choose from {', '.join(choices)}")
