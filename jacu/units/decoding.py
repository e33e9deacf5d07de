"""Viterbi over a whole corpus, a batch of lanes at a time."""

from collections.abc import Callable

import jax
import numpy as np

from jacu.core.batching import LANE_FRAMES, pack_lanes
from jacu.core.blocks import block_rows, next_power_of_two
from jacu.core.ragged import Ragged
from jacu.core.threads import map_in_threads
from jacu.sequence.transitions import Transitions
from jacu.sequence.viterbi import viterbi

# A pytree that maps inputs `[width, lanes, d]` to the emission and entry scores of `viterbi`.
Scorer = Callable[[jax.Array], tuple[jax.Array, jax.Array | float]]


@jax.jit(static_argnames="recursion")
def _run_batch(
    recursion: Callable[..., jax.Array],
    scorer: Scorer,
    transitions: Transitions,
    inputs: jax.Array,
    is_start: jax.Array,
) -> jax.Array:
    scores, entry_scores = scorer(inputs)
    return recursion(scores, transitions, is_start, entry_scores=entry_scores)


class Decoder:
    """Packs the inputs of a corpus once, to decode them under one model after another."""

    def __init__(self, inputs: Ragged, num_scores: int) -> None:
        width = max(num_scores, inputs.values.shape[1])
        room = block_rows(LANE_FRAMES * width // 4)
        self._lanes = pack_lanes(inputs, max_lanes=min(256, max(4, next_power_of_two(room))))
        self._batches = [
            jax.device_put((inputs.values[frames], is_start))
            for frames, is_start in zip(self._lanes.frames, self._lanes.is_start, strict=True)
        ]

    def __call__(
        self, scorer: Scorer, transitions: Transitions, recursion: Callable[..., jax.Array] = viterbi
    ) -> np.ndarray:
        """What `recursion` gives for every frame: by default, its state on the best path."""

        def run(batch: tuple[jax.Array, jax.Array]) -> np.ndarray:
            return np.asarray(_run_batch(recursion, scorer, transitions, *batch))

        return self._lanes.unpack(map_in_threads(run, self._batches))
