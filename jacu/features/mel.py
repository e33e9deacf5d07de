"""Mel spectra and cepstra, with Kaldi's conventions."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jacu.core.arrays import matmul
from jacu.core.blocks import next_power_of_two
from jacu.features.framing import Framing, to_hops, to_windows

# Kaldi takes samples as 16-bit integers; jacu takes them within [-1, 1].
FULL_SCALE = 32768.0


@dataclasses.dataclass(frozen=True)
class MelConfig:
    framing: Framing = Framing()
    num_bands: int = 40
    num_cepstra: int = 13
    lowest_hertz: float = 20.0
    preemphasis: float = 0.97
    # Adds the mean spectrum of white noise this many 16-bit steps strong: dither without chance.
    noise_floor: float = 1.0


def _mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.divide(hertz, 700))


def _filterbank(config: MelConfig, fft_size: int) -> np.ndarray:
    """Triangles `[fft_size // 2, bands]`, evenly spaced in mel."""
    rate = config.framing.sample_rate
    peaks = np.linspace(_mel(config.lowest_hertz), _mel(rate / 2), config.num_bands + 2)
    bins = _mel(np.arange(fft_size // 2) * rate / fft_size)
    return np.maximum(0, 1 - np.abs(bins[:, None] - peaks[1:-1]) / (peaks[1] - peaks[0]))


def _power_spectra(windows: Any, config: MelConfig) -> Any:
    """`[frames, fft_size // 2]`, in the array library of `windows[frames, size]`."""
    module, size = windows.__array_namespace__(), windows.shape[1]
    centred = windows - windows.mean(1, keepdims=True)
    previous = module.concatenate([centred[:, :1], centred[:, :-1]], axis=1)
    taper = np.asarray(np.hanning(size) ** 0.85, windows.dtype)
    tapered = (centred - config.preemphasis * previous) * taper
    spectra = module.fft.rfft(tapered, next_power_of_two(size))[:, :-1]
    return spectra.real**2 + spectra.imag**2


def cosine_basis(config: MelConfig) -> np.ndarray:
    """The orthonormal `[bands, cepstra]` matrix that takes log mel spectra to cepstra."""
    bands, orders = np.arange(config.num_bands) + 0.5, np.arange(config.num_cepstra)
    basis = np.cos(np.pi / config.num_bands * np.outer(bands, orders))
    return np.asarray(basis / np.linalg.norm(basis, axis=0), np.float32)


def log_mel_of_hops(hops: jax.Array, config: MelConfig) -> jax.Array:
    """`log_mel` for samples that `to_hops` has folded."""
    size = config.framing.window_samples
    bank = _filterbank(config, next_power_of_two(size))
    noise = _power_spectra(config.noise_floor * np.eye(size), config).sum(0) @ bank
    power = _power_spectra(FULL_SCALE * to_windows(hops, config.framing), config)
    return jnp.log(matmul(power, np.float32(bank)) + np.float32(noise + np.finfo(np.float32).eps))


@jax.jit(static_argnames="config")
def log_mel(samples: jax.Array, *, config: MelConfig = MelConfig()) -> jax.Array:
    """Log mel energies `[frames, bands]` of `samples[n]`, which lie within [-1, 1]."""
    return log_mel_of_hops(jnp.asarray(to_hops(samples, config.framing)), config)


@jax.jit(static_argnames="config")
def mel_cepstra(samples: jax.Array, *, config: MelConfig = MelConfig()) -> jax.Array:
    """Mel cepstra `[frames, cepstra]` of `samples[n]`, which lie within [-1, 1].

    >>> mel_cepstra(jnp.zeros(16_000)).shape
    (100, 13)
    """
    return matmul(log_mel(samples, config=config), cosine_basis(config))
