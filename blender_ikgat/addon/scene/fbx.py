"""Maya and 3ds Max let any node be a joint. Blender's FBX importer makes bones of limb nodes alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Final

FEWEST_LINKS: Final = 5
"""Least depth of a tree of null nodes that is a skeleton. Markers and props hang at most a few levels deep."""


@contextmanager
def nulls_as_bones() -> Iterator[None]:
    """While it lasts, the importer is given each file with its null joints relabelled."""
    from io_scene_fbx import parse_fbx

    parse = parse_fbx.parse

    def relabelling(*arguments: Any, **options: Any) -> Any:
        tree, version = parse(*arguments, **options)
        _relabel({section.id: section.elems for section in tree.elems})
        return tree, version

    parse_fbx.parse = relabelling
    try:
        yield
    finally:
        parse_fbx.parse = parse


def _relabel(sections: dict[bytes, Any]) -> None:
    nodes = {node.props[0]: node for node in sections.get(b"Objects", ()) if len(node.props) == 3}
    kinds = {key: node.props[2] for key, node in nodes.items() if node.id == b"Model"}
    links = [link.props[1:3] for link in sections.get(b"Connections", ()) if link.props[:1] == [b"OO"]]
    parents = {child: parent for child, parent in links if child in kinds and parent in kinds}
    skinned = {child for child, parent in links if parent in nodes and nodes[parent].props[2] == b"Cluster"}

    def above(key: int) -> list[int]:
        found: list[int] = []
        while (key := parents.get(key, 0)) and key not in found:
            found.append(key)
        return found

    lineages = {key: above(key) for key, kind in kinds.items() if kind in (b"Null", b"LimbNode")}
    joints = {key for key in lineages if kinds[key] == b"LimbNode" or key in skinned}
    if b"LimbNode" not in kinds.values():
        roots = {lineage[-1] for lineage in lineages.values() if len(lineage) >= FEWEST_LINKS}
        joints |= {key for key, lineage in lineages.items() if roots.intersection(lineage[-1:])}
    hips = {key for key in lineages if re.search(rb"(?i)(hips|pelvis)\0", nodes[key].props[1])}
    for lineage in [lineages[key] for key in joints]:  # Whatever lies between two joints, or under the hips, is one.
        top = max((place for place, key in enumerate(lineage) if key in joints or key in hips), default=-1)
        joints.update(lineage[: top + 1])
    for key in joints.intersection(lineages):
        nodes[key].props[2] = b"LimbNode"
