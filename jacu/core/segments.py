"""Labelled stretches of time, and the frame time that links them to frames.

Frame `i` stands for the time from `i / frame_rate` to `(i + 1) / frame_rate`.
"""

from typing import NamedTuple

import numpy as np


class Segments(NamedTuple):
    """One utterance's segments, in order of time."""

    starts: np.ndarray  # [segments], seconds
    ends: np.ndarray
    labels: np.ndarray


def to_segments(labels: np.ndarray, frame_rate: float) -> Segments:
    """Merges runs of equal `labels[frames]`.

    >>> [field.tolist() for field in to_segments(np.array([7, 7, 3]), 100)]
    [[0.0, 0.02], [0.02, 0.03], [7, 3]]
    """
    is_edge = np.ones(len(labels) + 1, bool)
    is_edge[1:-1] = labels[1:] != labels[:-1]
    edges = np.flatnonzero(is_edge)
    return Segments(edges[:-1] / frame_rate, edges[1:] / frame_rate, labels[edges[:-1]])


def frames_before(seconds: np.ndarray | float, frame_rate: float) -> np.ndarray:
    """How many frames have their middle before `seconds`."""
    # The margin keeps a time that was written in decimals on one side of a tie.
    return np.ceil(np.multiply(seconds, frame_rate) - 0.5 - 1e-6).astype(np.int64).clip(0)


def to_frames(segments: Segments, frame_rate: float, num_frames: int) -> np.ndarray:
    """The number `[num_frames]` of the segment at the middle of each frame; -1 where none is.

    >>> to_frames(Segments(np.array([0.01]), np.array([0.03]), np.array(["a"])), 100, 4).tolist()
    [-1, 0, 0, -1]
    """
    frames = np.arange(num_frames)
    latest = np.searchsorted(frames_before(segments.starts, frame_rate), frames, "right") - 1
    ends = np.append(frames_before(segments.ends, frame_rate), 0)
    return np.where(frames < ends[latest], latest, -1)
