"""Principal components."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jacu.core.arrays import matmul


class Components(NamedTuple):
    axes: jax.Array  # [d, count], orthonormal
    variances: jax.Array  # [count], descending


@jax.jit(static_argnames="count")
def principal_components(points: jax.Array, count: int) -> Components:
    """The `count` directions in which `points[n, d]` vary most.

    >>> principal_components(jnp.array([[0.0, 1.0], [4.0, 1.0]]), 1).variances.tolist()
    [4.0]
    """
    centred = points - points.mean(0)
    variances, axes = jnp.linalg.eigh(matmul(centred.T, centred) / len(points))
    return Components(axes[:, ::-1][:, :count], variances[::-1][:count])
