"""Small groups of points that a random walk hardly leaves.

Each has an eigenvalue near 1, so it would claim a cluster however few points it holds.
"""

import jax
import jax.numpy as jnp
from jax import lax

from jacu.core.arrays import take

_NEAREST = 10


@jax.jit
def closed_pockets(indices: jax.Array, max_size: float) -> jax.Array:
    """Marks `[n]` the groups of up to `max_size` points whose ten nearest neighbours, listed first
    in `indices[n, k]`, never lead out of the group."""
    nearest = indices[:, :_NEAREST]

    def spread(state: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        last = state[0]
        lowest = jnp.minimum(last, take(last, nearest).min(1))
        lowest = take(lowest, lowest)
        return lowest, (lowest != last).any()

    # Each point is named after the lowest-numbered point that it can reach.
    start = jnp.arange(len(indices), dtype=jnp.int32), jnp.bool(True)
    names = lax.while_loop(lambda state: state[1], spread, start)[0]
    sizes = take(jnp.bincount(names, length=len(names)), names)
    return (sizes > nearest.shape[1]) & (sizes <= max_size)


@jax.jit
def spectral_pockets(vectors: jax.Array, degrees: jax.Array, max_size: float) -> jax.Array:
    """Marks `[n]` the points where the eigenvectors `[n, r]` of a normalised affinity are as
    concentrated as they would be on a separate group of `max_size` points."""
    leverage = jnp.square(vectors).sum(1)
    is_concentrated = leverage * degrees.mean() * max_size > degrees
    # The mere tips of large clusters hold less than half an eigenvector between them.
    return is_concentrated & (jnp.where(is_concentrated, leverage, 0).sum() > 0.5)
