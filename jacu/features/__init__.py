"""Frames of features from waveforms."""

from jacu.features.change import spectral_change
from jacu.features.deltas import add_derivatives
from jacu.features.framing import Framing
from jacu.features.mel import MelConfig, log_mel, mel_cepstra
from jacu.features.normalization import Normalization, normalize

__all__ = [
    "Framing",
    "MelConfig",
    "Normalization",
    "add_derivatives",
    "log_mel",
    "mel_cepstra",
    "normalize",
    "spectral_change",
]
