"""What can be checked of the GPU and TPU paths without the hardware."""

import re

import jax
import numpy as np
import pytest
from jax.tree_util import Partial

from jacu import features, graph, nmf, sequence, stats
from jacu.core.arrays import sum_by_label


def clustering(points):
    indices, distances = graph.exact_neighbors(points, 5)
    weights = graph.local_similarity(distances)
    product = Partial(graph.multiply, graph.normalized_affinity(graph.symmetrize(indices, weights)))
    vectors = graph.leading_eigenpairs(product, points, 4).vectors
    return nmf.trifactorize(product, abs(vectors)).objective, graph.givens_rotation(vectors).matrix


def acoustic_model(points):
    moments = stats.label_moments(points, stats.nearest_centroid(points, points[:4]), 4)
    scores = stats.log_densities(stats.density_coefficients(stats.fit_gaussians(moments)), points)
    arguments = scores[:, None], sequence.uniform_transitions(4), np.zeros((len(points), 1), bool)
    return sequence.viterbi(*arguments), sequence.state_posteriors(*arguments)


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
@pytest.mark.parametrize(
    "job", [clustering, acoustic_model, lambda x: features.mel_cepstra(x.ravel())]
)
def test_kernels_lower_with_full_precision(job, platform):
    lowered = (
        jax.jit(job).trace(np.ones((100, 8), np.float32)).lower(lowering_platforms=(platform,))
    )
    products = re.findall(r"stablehlo\.dot_general.*", lowered.as_text())
    assert products
    assert all("HIGHEST" in product for product in products)


def test_sums_by_one_hot_products(monkeypatch):
    monkeypatch.setattr(jax.lax, "platform_dependent", lambda cpu, default: default())
    random = np.random.default_rng(0)
    values, labels = random.normal(size=(5000, 3)), random.integers(-1, 900, 5000)
    expected = (labels == np.arange(900)[:, None]) @ values
    np.testing.assert_allclose(
        sum_by_label(*jax.device_put((values, labels)), 900), expected, atol=1e-5
    )
