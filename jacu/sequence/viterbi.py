"""The likeliest path through units."""

import chex
import jax
import jax.numpy as jnp
from jax import lax

from jacu.core.arrays import argmax, fused_reduce, take
from jacu.sequence.transitions import Transitions


def _best_entries(exits: jax.Array, switch: jax.Array, beam: int | None) -> jax.Array:
    """The best score `[lanes, units]` of entering each unit, from the `exits[lanes, units]`."""
    lanes, units = exits.shape
    if beam is None or units <= beam:
        return fused_reduce(jnp.maximum, exits[:, :, None] + switch, 1)
    # The best of each of `beam` interleaved groups, which needs no sorting.
    padded = jnp.pad(exits, ((0, 0), (0, -units % beam)), constant_values=-jnp.inf)
    groups = padded.reshape(lanes, -1, beam)
    sources = jnp.minimum(argmax(groups, 1) * beam + jnp.arange(beam), units - 1)
    return fused_reduce(jnp.maximum, groups.max(1)[:, :, None] + take(switch, sources), 1)


@jax.jit(static_argnames="beam")
def viterbi(
    scores: jax.Array,
    transitions: Transitions,
    is_start: jax.Array,
    *,
    entry_scores: jax.Array | float = 0.0,
    beam: int | None = None,
) -> jax.Array:
    """The best path `[frames, lanes]` given log emission `scores[frames, lanes, states * units]`.

    A lane holds utterances end to end, with `is_start[frames, lanes]` marking each one's first
    frame; mark padding frames too. An utterance may begin and end in any state.
    `entry_scores[frames, lanes]` is added to a path that enters a new unit at that frame.
    With `beam`, only so many units a frame can be left, and the cost is linear in the units.

    >>> from jacu.sequence.transitions import uniform_transitions
    >>> scores = jnp.log(jnp.array([[0.9, 0.1], [0.4, 0.6], [0.9, 0.1]]))[:, None]
    >>> viterbi(scores, uniform_transitions(2), jnp.zeros((3, 1), bool))[:, 0].tolist()
    [0, 0, 0]
    """
    num_states, num_units = transitions.stay.shape
    chex.assert_shape(scores, (*is_start.shape, num_states * num_units))
    stay, leave = transitions.stay.ravel(), transitions.leave.ravel()
    last = (num_states - 1) * num_units
    switch = leave[last:, None] + transitions.switch

    def forward(best: jax.Array, frame: tuple[jax.Array, ...]) -> tuple[jax.Array, jax.Array]:
        emitted, restarts, entry = frame
        entered = _best_entries(best[:, last:], switch, beam) + entry[:, None]
        moved = jnp.concatenate([entered, (best + leave)[:, :last]], 1)
        # The offset keeps the sums small enough for float32.
        reached = jnp.maximum(best + stay, moved) - fused_reduce(jnp.maximum, best, 1)[:, None]
        best = jnp.where(restarts[:, None], 0, reached) + emitted
        return best, best

    # Only the scores are kept: a predecessor is worth finding for one state a frame.
    def backward(following: jax.Array, frame: tuple[jax.Array, ...]) -> tuple[jax.Array, jax.Array]:
        best, is_end, entry = frame
        state, target = jnp.arange(len(stay)), following[:, None]
        entries = take(switch.T, following % num_units) + entry[:, None]
        entries = jnp.pad(entries, ((0, 0), (last, 0)), constant_values=-jnp.inf)
        advances = jnp.where(state + num_units == target, leave, -jnp.inf)
        steps = jnp.where(state == target, stay, jnp.where(target < num_units, entries, advances))
        chosen = argmax(best + jnp.where(is_end[:, None], 0, steps), 1)
        return chosen, chosen

    is_start = is_start.at[0].set(True)
    entry_scores = jnp.broadcast_to(entry_scores, is_start.shape)
    history = lax.scan(forward, jnp.zeros_like(scores[0]), (scores, is_start, entry_scores))[1]
    frames = history, jnp.roll(is_start, -1, 0), jnp.roll(entry_scores, -1, 0)
    return lax.scan(backward, jnp.zeros(scores.shape[1], jnp.int32), frames, reverse=True)[1]
