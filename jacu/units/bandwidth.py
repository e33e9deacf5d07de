"""Notices audio that was recorded at a low rate and stored at a high one."""

import numpy as np

from jacu.features.mel import cosine_basis
from jacu.units.analysis import Analysis
from jacu.units.cepstra import Frames

# How much less treble than its model's corpus, in decibels, makes a recording suspect.
SUSPECT_DECIBELS = 22
_LEAST_FRAMES = 50


def treble(frames: Frames, analysis: Analysis) -> float | None:
    """How loud the top bands get against the middle ones, in decibels."""
    if analysis.sample_rate is None or (~frames.is_blank).sum() < _LEAST_FRAMES:
        return None
    basis = cosine_basis(analysis.mel)
    cepstra = frames.values[~frames.is_blank, : basis.shape[1]]
    levels = cepstra @ np.stack([basis[-6:-1].mean(0), basis[-20:-13].mean(0)], 1)
    top, middle = np.sort(levels, 0)[-1 - len(levels) // 50]
    return float(10 / np.log(10) * (top - middle))
