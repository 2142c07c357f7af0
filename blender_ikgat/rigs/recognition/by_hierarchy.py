"""Given the limbs, the rest of the body follows from the hierarchy: hips, spine, neck, head, clavicles and toes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...core import rotation
from ...core.roles import NECK, SIDES, SPINE, both
from ..names import Name
from ..stance import facing_of
from ..tree import Tree


def complete(tree: Tree, names: Sequence[Name], known: Mapping[str, int]) -> dict[str, int]:
    """`known`, which has all four limbs, with whatever else of the body the rig has."""
    heads = tree.heads - tree.heads[[known[role] for role in both("thigh")]].mean(0)
    heads = heads @ facing_of({role: heads[bone] for role, bone in known.items()})
    height = heads[[known[role] for role in both("upper_arm")], 2].mean()
    if not height > 0:
        return dict(known)
    return _Trunk(Tree(tree.parents, heads / height), names, dict(known)).complete()


class _Trunk:
    """Works on the body turned to face -Y, with the hip joints about the origin and the shoulders at height 1."""

    def __init__(self, tree: Tree, names: Sequence[Name], found: dict[str, int]) -> None:
        self.tree, self.names, self.found = tree, names, found
        self.arms, self.legs = ([found[role] for role in both(part)] for part in ("upper_arm", "thigh"))
        self.height = tree.heads[:, 2]

    def complete(self) -> dict[str, int]:
        for side in SIDES:
            self._offer(f"{side}_toe", self._toe(self.found[f"{side}_foot"]))
        self._offer("head", self._head())
        self._offer("chest", self._chest())
        self._offer("hips", self._hips())
        if not {"head", "chest", "hips"} <= set(self.found):
            return self.found
        hips, chest, head = (self.found[role] for role in ("hips", "chest", "head"))
        self._spread(SPINE[:-1], [bone for bone in self.tree.between(hips, chest) if self.height[bone] > -0.2])
        self._spread(NECK, self.tree.between(chest, head))
        for side, arm in zip(SIDES, self.arms, strict=True):
            self._offer(f"{side}_clavicle", self._clavicle(side, arm))
        self._offer("root", self._root(hips))
        return self.found

    def _offer(self, role: str, bone: int | None) -> None:
        if bone is not None and bone >= 0 and bone not in self.found.values():
            self.found.setdefault(role, bone)

    def _spread(self, roles: Sequence[str], bones: list[int]) -> None:
        """Where there are more bones than roles, those that take a role are evenly spaced."""
        bones = [bone for bone in bones if not self.names[bone].is_helper]
        if not any(role in self.found for role in roles):
            count = min(len(roles), len(bones))
            for index, role in enumerate(roles[:count]):
                self._offer(role, bones[index * len(bones) // count])

    def _is_joint(self, bone: int) -> bool:
        name = self.names[bone]
        return not (name.is_tip or name.is_helper or (name.is_twist and name.word != "neck"))

    def _toe(self, foot: int) -> int | None:
        """The one bone that carries the front of the foot. Five toes of their own are left alone."""
        tree = self.tree
        ahead = [bone for bone in tree.below(foot) if tree.heads[bone, 1] < tree.heads[foot, 1] - 0.04]
        ahead = [bone for bone in ahead if self._is_joint(bone)]
        ahead = [bone for bone in ahead if self.names[bone].could_be("toe")] or ahead
        firsts = [bone for bone in ahead if tree.parents[bone] not in ahead]
        if len(firsts) > 1:
            firsts = [bone for bone in firsts if tree.children[bone]]
        return firsts[0] if len(firsts) == 1 else None

    def _column(self) -> list[int]:
        """The bones that rise from where the arms part, along the middle of the body."""
        tree = self.tree
        column = [tree.fork(*self.arms)]
        if column[0] < 0 or self.height[column[0]] < 0:  # The arms hang from no spine: start from the one there is.
            middle = [bone for bone, at in enumerate(tree.heads) if abs(at[0]) < 0.1 and 0.2 < at[2] < 1]
            named = [bone for bone in middle if self.names[bone].could_be("spine")]
            column = [min(named, key=lambda bone: self.names[bone].rank("spine"))] if named else []
        while column and (rising := [bone for bone in tree.children[column[-1]] if self._rises(bone)]):
            column.append(max(rising, key=lambda bone: self.height[[bone, *tree.below(bone)]].max()))
        return column

    def _rises(self, bone: int) -> bool:
        step = self.tree.heads[bone] - self.tree.heads[self.tree.parents[bone]]
        central = abs(self.tree.heads[bone, 0]) < 0.1 and self.tree.fork(bone, *self.arms[:1]) != bone
        return central and self.tree.fork(bone, self.arms[1]) != bone and step[2] > -0.01 and self._is_joint(bone)

    def _head(self) -> int | None:
        """The bone that carries a face or hair, or else the last of the column but for a mark at the crown."""
        if "head" in self.found:
            return None
        column = [bone for bone in self._column()[1:] if self.height[bone] > 1]
        if not column:
            return None
        face = max(column, key=lambda bone: len(self.tree.children[bone]))
        if len(self.tree.children[face]) > 1 + (self.height[face] < 1.15 and face != column[-1]):
            return next(bone for bone in column if self.tree.span(bone, face) < 0.01)
        toe = self.found.get("left_toe")
        marked = toe is not None and len(self.tree.children[toe]) == 1 and self._is_joint(self.tree.children[toe][0])
        is_crown = not self.tree.children[column[-1]] and self.height[column[-1]] > (1.32 if marked else 1.55)
        return column[-2] if is_crown and len(column) > 1 else column[-1]

    def _chest(self) -> int | None:
        if "head" not in self.found:
            return None
        tree, head = self.tree, self.found["head"]
        chest = tree.fork(head, *self.arms)
        if chest < 0 or self.height[chest] < -0.3:
            below = [bone for bone in tree.lineage(head)[:-1] if 0 < self.height[bone] < 1]
            return below[-1] if below else None
        # Biped hangs the clavicles on the neck.
        high = self.height[chest] > (1.0 if tree.parents[head] == chest else 1.1)
        is_neck = self.names[chest].could_be("neck") or (high and not self.names[chest].could_be("spine"))
        return tree.parents[chest] if is_neck else chest

    def _hips(self) -> int | None:
        if "chest" not in self.found:
            return None
        tree, off = self.tree, rotation.length(self.tree.heads)
        fork, pelvis = tree.fork(self.found["chest"], *self.legs), tree.fork(*self.legs)
        if fork < 0 or self.height[fork] < -0.5:  # Upper and lower body are siblings, or the legs hang from nothing.
            near = [bone for bone in (pelvis, *tree.lineage(self.found["chest"])[:-1]) if bone >= 0 and off[bone] < 0.6]
            return near[0] if near else fork
        if self.names[fork].could_be("hips"):
            return fork
        if pelvis != fork and self.height[fork] < -0.15 and off[pelvis] < 0.6:
            return pelvis
        above = tree.parents[fork]  # Biped hangs the thighs on the spine.
        named = self.names[fork].could_be("spine") and self.names[above].could_be("hips")
        return above if above >= 0 and (named or (self.height[fork] > 0.1 and off[above] < off[fork] / 3)) else fork

    def _clavicle(self, side: str, arm: int) -> int | None:
        tree, head = self.tree, self.found["head"]
        inner = [bone for bone in tree.between(head, arm) if self._is_joint(bone) and tree.span(bone, arm) > 0.03]
        if tree.fork(head, arm) < 0 or self.height[tree.fork(head, arm)] < -0.3:
            inner = [bone for bone, name in enumerate(self.names) if name.side == side and name.could_be("clavicle")]
            inner = [bone for bone in inner if bone != arm and not tree.is_above(arm, bone)]
        named = [bone for bone in inner if self.names[bone].could_be("clavicle")]
        if named:
            return min(named, key=lambda bone: self.names[bone].rank("clavicle"))
        return max((bone for bone in inner if tree.span(bone, inner[0]) < 0.01), default=None)

    def _root(self, hips: int) -> int | None:
        """The lowest bone above the hips that lies on the floor."""
        ankle = self.height[self.found["left_foot"]]
        low = [bone for bone in self.tree.lineage(hips)[:-1] if self.height[bone] < 0.8 * ankle]
        named = [bone for bone in low if self.names[bone].could_be("root")]
        return int(np.max(named or low)) if low else None
