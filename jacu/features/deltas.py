"""Time derivatives of features, by regression."""

import jax
import jax.numpy as jnp


def derivatives_of_padded(padded: jax.Array, order: int, reach: int) -> jax.Array:
    """`add_derivatives` for frames that bring `order * reach` extra ones at either end."""
    norm = 2 * sum(lag * lag for lag in range(1, reach + 1))
    levels = [padded]
    for _ in range(order):
        last, frames = levels[-1], len(levels[-1]) - 2 * reach
        slope = sum((at - reach) / norm * last[at : at + frames] for at in range(2 * reach + 1))
        levels = [level[reach:-reach] for level in levels] + [jnp.asarray(slope)]
    return jnp.concatenate(levels, 1)


@jax.jit(static_argnames=("order", "reach"))
def add_derivatives(features: jax.Array, *, order: int = 2, reach: int = 2) -> jax.Array:
    """`features[frames, d]` beside their first `order` derivatives: `[frames, (order + 1) * d]`.

    Each is the slope of a line through `reach` frames on either side; the end frames repeat.

    >>> add_derivatives(jnp.arange(5.0)[:, None], order=1, reach=1)[:, 1].tolist()
    [0.5, 1.0, 1.0, 1.0, 0.5]
    """
    padded = jnp.pad(features, ((order * reach, order * reach), (0, 0)), "edge")
    return derivatives_of_padded(padded, order, reach)
