"""The smallest entries of each column, found with elementwise minima.

`lax.top_k` walks a heap on one CPU core and costs several times the distances it selects from.
Here a row's number rides in the low bits of its value, so `min` moves both at once.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jacu.core.arrays import take
from jacu.core.blocks import next_power_of_two, round_up

_KEPT_PER_BIN = 4
_ROWS_PER_BIN = 32


def _num_bins(k: int) -> int:
    return max(64, next_power_of_two(k))


def _num_folds(rows: int, k: int) -> int:
    return -(-rows // (_ROWS_PER_BIN * _num_bins(k)))


def selectable_rows(rows: int, k: int) -> int:
    """A number of rows, `rows` or a little more, that `smallest_rows` accepts."""
    bins = _num_bins(k)
    rows = max(rows, _KEPT_PER_BIN * bins)
    while rows % (_num_folds(rows, k) * bins):
        rows = round_up(rows, _num_folds(rows, k) * bins)
    return rows


def _tag(keys: jax.Array, tags: jax.Array, num_tags: int) -> jax.Array:
    return (keys & -next_power_of_two(num_tags)) | tags


def _untag(keys: jax.Array, num_tags: int) -> jax.Array:
    return keys & (next_power_of_two(num_tags) - 1)


def _exchange(keys: jax.Array, flips: list[int]) -> jax.Array:
    """Rounds of a sorting network: in each, rows `i` and `i ^ flip` are put in order."""
    row = jnp.arange(len(keys), dtype=jnp.int32)

    def compare(keys: jax.Array, flip: jax.Array) -> jax.Array:
        partner = take(keys, row ^ flip)
        is_first = (row < row ^ flip)[:, None]
        return jnp.where(is_first, jnp.minimum(keys, partner), jnp.maximum(keys, partner))

    return lax.scan(
        lambda keys, flip: (compare(keys, flip), None), keys, jnp.array(flips, jnp.int32)
    )[0]


def _sorted_smallest(keys: jax.Array, count: int) -> jax.Array:
    """Bitonic selection of the `count` smallest rows; both sizes are powers of two."""

    def halving(size: int) -> list[int]:
        return [size >> shift for shift in range(1, size.bit_length())]

    sizes = [2 << level for level in range(count.bit_length() - 1)]
    keys = _exchange(keys, [flip for size in sizes for flip in [size - 1, *halving(size // 2)]])
    while len(keys) > count:
        runs = keys.reshape(-1, 2, count, keys.shape[1])
        keys = jnp.minimum(runs[:, 0], runs[:, 1, ::-1]).reshape(-1, keys.shape[1])
        keys = _exchange(keys, halving(count))
    return keys


def smallest_rows(values: jax.Array, k: int) -> jax.Array:
    """Rows `[k, columns]` of about the `k` smallest of non-negative `values[rows, columns]`.

    Rows are folded into bins that keep their four smallest, which loses about one in a hundred.
    """
    rows, columns = values.shape
    bins, folds = _num_bins(k), _num_folds(rows, k)
    layers = rows // bins
    bits = lax.bitcast_convert_type(values, jnp.int32).reshape(folds, -1, bins, columns)
    layer = jnp.arange(layers, dtype=jnp.int32).reshape(folds, -1, 1, 1)
    keys = _tag(bits, layer, layers).min(0)
    limits = np.iinfo(np.int32)

    def next_smallest(last: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        smallest = jnp.where(keys > last, keys, limits.max).min(0)
        return smallest, smallest

    start = jnp.full((bins, columns), limits.min)
    kept = lax.scan(next_smallest, start, length=_KEPT_PER_BIN)[1].reshape(-1, columns)

    slots = jnp.arange(len(kept), dtype=jnp.int32)[:, None]
    best = _untag(_sorted_smallest(_tag(kept, slots, len(kept)), bins)[:k], len(kept))
    return _untag(jnp.take_along_axis(kept, best, 0), layers) * bins + best % bins
