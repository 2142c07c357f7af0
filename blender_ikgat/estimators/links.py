"""Which landmark hangs on which."""

from __future__ import annotations

from functools import lru_cache

from ..core.roles import BODY_TREE, FACE, FINGERS, JOINT_OF, SIDES

_PARENT: dict[str, str | None] = {JOINT_OF[bone]: parent and JOINT_OF[parent] for bone, parent in BODY_TREE.items()}
_PARENT |= dict.fromkeys(("head_top", *FACE), "head")
for _side in SIDES:
    _PARENT |= {f"{_side}_{part}": f"{_side}_ankle" for part in ("heel", "big_toe", "small_toe")}
    _PARENT[f"{_side}_palm"] = f"{_side}_wrist"
    for _finger in FINGERS:
        _joints = [f"{_side}_wrist", *(f"{_side}_{_finger}{number}" for number in (1, 2, 3, 4))]
        _PARENT |= dict(zip(_joints[1:], _joints, strict=False))


def lineage(role: str) -> list[str]:
    """`role` and all that it hangs on, nearest first."""
    parent = _PARENT[role]
    return [role, *lineage(parent)] if parent else [role]


@lru_cache(maxsize=16)
def parents(roles: tuple[str, ...]) -> tuple[tuple[int, int], ...]:
    """(point, the nearest point that it hangs on or -1) for each of `roles`, parents first."""
    lines = sorted(map(lineage, roles), key=len)
    return tuple((roles.index(own), next((roles.index(r) for r in above if r in roles), -1)) for own, *above in lines)


def bones(roles: tuple[str, ...]) -> list[tuple[int, int]]:
    """The pairs of `parents` whose length is fixed: those from shoulders and hips out that skip no elbow or knee."""
    ends = {"elbow": "shoulder", "wrist": "elbow", "knee": "hip", "ankle": "knee"}
    pairs = ((point, parent, roles[point].partition("_")[2], roles[parent]) for point, parent in parents(roles))
    return [
        (point, parent)
        for point, parent, part, above in pairs
        if parent >= 0 and above.endswith(ends.get(part) or ("wrist", "ankle"))
    ]
