"""Takes out jitter, as much as the take has and no more, without lag.

Points on one body move together, so the tracks are first mixed into their principal components: a few carry the fast
motion, and the rest are nearly still and can be smoothed hard. Each component then goes through a bank of low-pass
filters, and moment by moment the results are blended by Stein's unbiased estimate of their error.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....core import filters
from ....core.motion import Landmarks, Note
from ....core.rotation import Array

CLEAN = 0.003
"""Jitter below this many metres is left alone."""
_BLOCK_SECONDS, _MARGIN_SECONDS = 16.0, 2.0
_CUTOFFS = np.array([0.12, 0.3, 0.6, 1.0, 1.6, 2.5, 3.8, 6.0, 10.0])
"""In hertz."""
_WINDOW_SECONDS = 0.9
_TEMPERATURE = 4.0
_ORDER = 4


def smooth(landmarks: Landmarks, strength: float = 1.0) -> Landmarks:
    """`strength` scales the jitter that is assumed. Gaps stay gaps."""
    levels = filters.jitter(landmarks.positions)
    noise = float(np.median(levels[levels > 0])) if levels.any() else 0.0
    if noise * max(strength, 1) < CLEAN:
        return landmarks
    if strength <= 0:
        return replace(landmarks, noise=noise)
    # A short take measures each track's level poorly, so a level near the common one is taken to be it.
    excess = np.log(np.maximum(levels, noise / 4) / noise)
    doubt = 2 / np.sqrt(min(len(landmarks), 300))
    levels = strength * noise * np.exp(np.sign(excess) * np.maximum(np.abs(excess) - doubt, 0))[:, None]

    result = np.empty_like(landmarks.positions)
    block, margin = (max(round(seconds * landmarks.fps), 1) for seconds in (_BLOCK_SECONDS, _MARGIN_SECONDS))
    for start in range(0, len(landmarks), block):
        first = max(start - margin, 0)
        tracks = landmarks.positions[first : start + block + margin]
        smoothed = _denoise(filters.bridged(tracks) / levels, landmarks.fps) * levels
        result[start : start + block] = np.where(np.isnan(tracks), np.nan, smoothed)[start - first :][:block]
    note = Note("repaired", f"Smoothed {100 * noise:.1f} cm of jitter.", code="smoothing")
    return replace(landmarks, positions=result, noise=noise).noted(note)


def _denoise(tracks: Array, fps: float) -> Array:
    """`tracks` (T, L, 3) less their white noise, whose deviation is one."""
    count, mean = len(tracks), tracks.mean(0)
    signal = (tracks - mean).transpose(1, 2, 0)
    spectrum = np.fft.rfft(np.concatenate([signal, signal[..., ::-1]], -1))
    hertz = np.fft.rfftfreq(2 * count, 1 / fps)

    # The components are those of motion near 1 Hz: travel would swamp them, and noise rules higher up.
    band = (spectrum * hertz / (1 + hertz**2)).reshape(len(spectrum), -1)
    _, components = np.linalg.eigh((band @ band.conj().T).real)
    signal, spectrum = np.tensordot(components.T, signal, 1), np.tensordot(components.T, spectrum, 1)

    responses = 1 / (1 + (hertz / _CUTOFFS[:, None]) ** _ORDER)
    responses = np.vstack([responses, np.ones_like(hertz)])
    candidates = np.fft.irfft(spectrum * responses[:, None, None])[..., :count]
    own_share = np.fft.irfft(responses)[:, 0]
    risks = np.square(candidates - signal).sum(2) + 2 * 3 * own_share[:, None, None]
    radius = round(_WINDOW_SECONDS * fps)
    risks = filters.blur(risks.transpose(2, 0, 1), radius) * radius
    weights = np.exp((risks.min(1, keepdims=True) - risks) / _TEMPERATURE)
    blended = np.einsum("tkl,klit->tli", weights / weights.sum(1, keepdims=True), candidates)
    return components @ blended + mean
