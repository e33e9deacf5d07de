"""Cutting a waveform into overlapping frames, as Kaldi does with `snip_edges=false`."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np


@dataclasses.dataclass(frozen=True)
class Framing:
    """Windows centred on consecutive hops, so that the frames cover the whole recording."""

    sample_rate: int = 16_000
    hop_seconds: float = 0.010
    window_seconds: float = 0.025

    @property
    def hop_samples(self) -> int:
        return round(self.hop_seconds * self.sample_rate)

    @property
    def window_samples(self) -> int:
        return round(self.window_seconds * self.sample_rate)

    @property
    def frame_rate(self) -> float:
        return self.sample_rate / self.hop_samples

    @property
    def extra_hops(self) -> int:
        """How many hops beyond its first a window reaches into."""
        return (self.window_samples - 1) // self.hop_samples

    def num_frames(self, num_samples: int) -> int:
        return (num_samples + self.hop_samples // 2) // self.hop_samples


def to_hops(samples: np.ndarray | jax.Array, framing: Framing) -> np.ndarray | jax.Array:
    """Mirrors the ends of `samples[n]` and folds it to `[frames + extra_hops, hop_samples]`."""
    module = samples.__array_namespace__()
    hop = framing.hop_samples
    rows = framing.num_frames(len(samples)) + framing.extra_hops
    if len(samples) == 0:
        return module.zeros((rows, hop), dtype=samples.dtype)
    before = max(0, framing.window_samples // 2 - hop // 2)
    after = max(0, rows * hop - before - len(samples))
    return module.pad(samples, (before, after), "symmetric")[: rows * hop].reshape(rows, hop)


def to_windows(hops: jax.Array, framing: Framing) -> jax.Array:
    """The windows `[frames, window_samples]` in the result of `to_hops`."""
    frames = len(hops) - framing.extra_hops
    shifted = [hops[shift : shift + frames] for shift in range(framing.extra_hops + 1)]
    return jnp.concatenate(shifted, 1)[:, : framing.window_samples]
