"""Edit distance."""

import jax
import jax.numpy as jnp
from jax import lax


@jax.jit
def edit_distance(
    first: jax.Array, second: jax.Array, first_length: jax.Array, second_length: jax.Array
) -> jax.Array:
    """Insertions, deletions and substitutions between two label sequences, each padded at will.

    >>> int(edit_distance(jnp.array([1, 2, 3]), jnp.array([1, 3, 0]), 3, 2))
    1
    """
    size = len(first) + 1
    row = jnp.arange(size, dtype=jnp.int32)
    symbols, reversed_second = jnp.pad(first, (1, 0)), jnp.pad(second[::-1], size)

    # The cells of an anti-diagonal do not depend on one another.
    def advance(diagonal: jax.Array, state: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, ...]:
        older, last = state
        others = lax.dynamic_slice_in_dim(reversed_second, size + len(second) - diagonal, size)
        replaced = jnp.pad(older[:-1], (1, 0)) + (symbols != others)
        costs = jnp.minimum(replaced, jnp.minimum(last, jnp.pad(last[:-1], (1, 0))) + 1)
        return last, jnp.where((row == 0) | (row >= diagonal), diagonal, costs)

    zeros = jnp.zeros_like(row)
    end = jnp.asarray(first_length + second_length + 1, jnp.int32)
    return lax.fori_loop(jnp.int32(1), end, advance, (zeros, zeros))[1][first_length]
