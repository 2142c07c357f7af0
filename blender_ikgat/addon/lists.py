"""Stored lists that also work on a library override, where the linked file's items cannot be removed.

Such an item is reused, or else marked as spare.
"""

from __future__ import annotations

from typing import Any

import bpy

from .fields import stored


class Item:
    """A mix-in for the items of such a list."""

    spare: stored(bpy.props.BoolProperty, description="It comes from a linked file, and has been removed here")


def used(items: Any) -> list[Any]:
    return [item for item in items if not item.spare]


def resize(items: Any, count: int) -> list[Any]:
    """Leave `count` items, each with its defaults, and give them."""
    items.clear()
    for number, item in enumerate(items):
        for name in set_names(item):
            item.property_unset(name)
        if number >= count:
            item.spare = True
    for _ in range(count - len(items)):
        items.add()
    return items[:count]


def remove(items: Any, index: int) -> None:
    try:
        items.remove(index)
    except TypeError:  # It is the linked file's.
        items[index].spare = True


def set_names(group: Any) -> list[str]:
    """The properties of a group that hold a value. Views of other properties are not among them."""
    return [name for name in group.keys() if name in group.bl_rna.properties and group.is_property_set(name)]  # noqa: SIM118
