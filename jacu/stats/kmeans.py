"""Lloyd's k-means."""

import chex
import jax
import jax.numpy as jnp
from jax import lax

from jacu.core.arrays import argmax, distance_factors, matmul, sum_by_label
from jacu.core.blocks import block_rows, map_blocks


@jax.jit
def nearest_centroid(points: jax.Array, centroids: jax.Array) -> jax.Array:
    """The index `[n]` of the nearest of `centroids[c, d]` to each of `points[n, d]`.

    >>> nearest_centroid(jnp.array([[0.0], [9.0]]), jnp.array([[10.0], [1.0]])).tolist()
    [1, 0]
    """
    chex.assert_shape(centroids, (None, points.shape[1]))
    centre = centroids.mean(0)
    closeness = -distance_factors(centroids, centre)[1]

    def assign(block: jax.Array) -> jax.Array:
        return argmax(matmul(closeness, distance_factors(block, centre)[0].T), 0)

    return map_blocks(assign, points, rows=max(128, block_rows(len(centroids)) // 128 * 128))


@jax.jit(static_argnames="num_labels")
def label_means(
    points: jax.Array, labels: jax.Array, num_labels: int
) -> tuple[jax.Array, jax.Array]:
    """The mean `[num_labels, d]` of each label's points (zero if it has none), and their count."""
    sums = sum_by_label(jnp.pad(points, ((0, 0), (0, 1)), constant_values=1), labels, num_labels)
    return sums[:, :-1] / jnp.maximum(sums[:, -1:], 1), sums[:, -1]


@jax.jit
def kmeans(points: jax.Array, start: jax.Array, *, num_steps: int = 20) -> jax.Array:
    """Centroids `[c, d]` after `num_steps` of Lloyd from `start`; one with no points stays put.

    >>> kmeans(jnp.array([[0.0], [2.0], [9.0]]), jnp.array([[0.0], [5.0]])).tolist()
    [[1.0], [9.0]]
    """

    def step(_: jax.Array, centroids: jax.Array) -> jax.Array:
        means, counts = label_means(points, nearest_centroid(points, centroids), len(centroids))
        return jnp.where(counts[:, None] > 0, means, centroids)

    return lax.fori_loop(0, num_steps, step, start)
