"""A bake's report as one HTML page that needs no other file, no script and no network."""

from __future__ import annotations

from html import escape
from pathlib import Path

import numpy as np

from ..core.motion import Note, Points
from ..core.roles import SIDES
from ..core.rotation import Array
from ..estimators.points.cleanup.smoothing import CLEAN
from ..formats import atomic
from ..pipeline import Bake
from . import footage, pictures, plots

SAMPLES = 4 * plots.WIDTH
"""The most frames in which the rig is posed for a plot."""

_STYLE = """
:root { color-scheme: light dark; --ink: #20242a; --faint: #69717c; --rule: #d9dde3; --paper: #fff;
  --left: #2270c8; --right: #d4661a; --doubt: #c93a52; }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e7eb; --faint: #9aa3ae; --rule: #3a4048; --paper: #1b1e22;
  --left: #6aaaf5; --right: #f29b57; --doubt: #f0788c; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 900px;
  margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h2 { font-size: 1.1em; margin: 1.8em 0 0; }
p { margin: .2em 0 .6em; color: var(--faint); }
table { border-collapse: collapse; } td { padding: .1em 1.5em .1em 0; vertical-align: top; }
td:first-child { color: var(--faint); white-space: nowrap; }
body > svg { width: 100%; display: block; fill: none; stroke-linecap: round; stroke-linejoin: round; }
svg text { font-size: 12px; fill: var(--faint); stroke: none; }
.middle { stroke: var(--ink); } .left { stroke: var(--left); } .right { stroke: var(--right); }
.frame { --ink: #fff; --faint: #fff; --left: #4aa3ff; --right: #ff9440; }
.rule { stroke: var(--rule); } .doubt { stroke: var(--doubt); }
"""


def write(path: str | Path, bake: Bake, title: str, source: Points | None = None) -> None:
    atomic.write_text(path, page(bake, title, source))


def page(bake: Bake, title: str, source: Points | None = None) -> str:
    """With a `source` that came from a video, the page shows frames of it."""
    misfit, clock = bake.misfit(), plots.Clock(bake.motion.start, bake.motion.fps, len(bake.motion))
    frames = np.unique(np.linspace(0, clock.frames - 1, SAMPLES).round().astype(int))
    apart = 100 * pictures.distances(bake, frames)
    doubt = bake.quality.doubt
    parts = [
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{escape(title)}: IK-GAT report</title>',
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>',
        f"<h1>{escape(title)}</h1>",
        _table(_facts(bake, misfit, apart)),
        _footage(bake, source),
        "<h2>Poses</h2><p>The baked rig, left side blue and right side orange. The dots are the cleaned points.</p>",
        pictures.poses(bake, _moments(frames, apart)),
        "<h2>Doubt</h2><p>How far the arms, and then the legs, are probably from the truth, by their points.</p>",
        *(plots.curves(clock, {side: doubt[f"{side}_{limb}"] for side in SIDES}, "°") for limb in ("arm", "leg")),
        "<h2>Fit</h2><p>The mean angle between the keyed limbs and their cleaned points.</p>",
        plots.curves(clock, {"middle": misfit}, "°"),
        "<p>The mean distance from the rig's joints to their points. A difference in build counts too.</p>",
        plots.curves(clock, {"middle": apart}, " cm"),
        "<h2>Contacts</h2><p>The heights of the rig's ankles, and when each foot is planted.</p>",
        _contacts(bake, clock, frames),
        "<h2>Repairs and warnings</h2>",
        _repairs([note for note in bake.notes if note.kind != "assumed"], clock),
        "<h2>Assumptions</h2>",
        _table([("", note.text) for note in bake.notes if note.kind == "assumed"]) or "<p>None.</p>",
        "</html>\n",
    ]
    return "\n".join(parts)


def _footage(bake: Bake, source: Points | None) -> str:
    if not (source and source.camera and Path(source.camera.footage).is_file()):
        return ""
    start, end = bake.settings.retargeting.trim or (-np.inf, np.inf)
    shown = footage.frames(source, bake.settings.reading.subject, start, end)
    return shown and f"<h2>Footage</h2><p>What the tracker saw, before any correction.</p>{shown}"


def _table(rows: list[tuple[str, str]]) -> str:
    cells = ("".join(f"<td>{escape(cell)}</td>" for cell in (name or "•", text)) for name, text in rows)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>" if rows else ""


def _facts(bake: Bake, misfit: Array, apart: Array) -> list[tuple[str, str]]:
    jitter = f"{1000 * bake.landmarks.noise:.1f}" if bake.landmarks.noise else f"under {1000 * CLEAN:g}"
    motion, landmarks = bake.motion, bake.landmarks
    facts = [
        ("Take", f"{len(motion):,} frames at {motion.fps:.5g} fps, {len(motion) / motion.fps:,.1f} s"),
        ("Points", f"{len(landmarks.roles)} used, with {jitter} mm of jitter before clean-up"),
        ("Rig", f"{len(motion.rotations)} bones keyed, at {bake.pose.scale:.2f} times the performer's size"),
    ]
    quality = bake.quality
    facts += [
        ("Doubt", ", ".join(f"{limb.replace('_', ' ')} {doubt:.1f}°" for limb, doubt in quality.judged.items())),
        ("Contacts", f"slide at {quality.slide:.1f} cm/s when planted, and sink {quality.penetration:.1f} cm at most"),
        ("Flips", str(quality.flips)),
    ]
    for name, values, unit in (("Limbs", misfit, "°"), ("Joints", apart, " cm")):
        if np.isfinite(values).any():
            usual, worst = (f"{each:.1f}{unit}" for each in (np.nanmean(values), np.nanmax(values)))
            facts.append((name, f"{usual} from their points on average, and {worst} at worst"))
    return facts


def _moments(frames: Array, apart: Array) -> dict[int, str]:
    """Evenly spread frames, and the one that fits worst, each with a remark."""
    moments = dict.fromkeys(np.linspace(0, frames[-1], 5).round().astype(int).tolist(), "")
    if np.isfinite(apart).any():
        moments[int(frames[np.nanargmax(apart)])] = ", worst fit"
    return dict(sorted(moments.items()))


def _contacts(bake: Bake, clock: plots.Clock, frames: Array) -> str:
    body, joints = pictures.joints(bake, frames)
    heights = {side: 100 * joints[:, body.index(f"{side}_foot"), 2] for side in ("left", "right")}
    planted = [
        (foot.replace("_", " "), foot.partition("_")[0], clock.spans(down))
        for foot, down in bake.motion.contacts.items()
    ]
    return plots.curves(clock, heights, " cm") + plots.bars(clock, planted)


def _repairs(notes: list[Note], clock: plots.Clock) -> str:
    if not notes:
        return "<p>None.</p>"
    marked = [(str(number), "doubt", note.spans) for number, note in enumerate(notes, 1) if note.spans]
    listed = _table([(f"{number}. {note.kind}", note.text) for number, note in enumerate(notes, 1)])
    return listed + plots.bars(clock, marked)
