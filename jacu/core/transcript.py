"""The units of one utterance."""

from typing import NamedTuple

import numpy as np

from jacu.core.segments import Segments, to_segments


class Transcript(NamedTuple):
    name: str
    units: np.ndarray  # [frames]
    frame_rate: float

    @property
    def segments(self) -> Segments:
        """The units with their times, and without repeats."""
        return to_segments(self.units, self.frame_rate)
