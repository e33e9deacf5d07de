"""jacu's tri-factorisation objective on the peer's features, to set beside the peer's own.

The objective depends on the graph, so it can be compared only for the same frames.

python -m experiments.same_features --neighbors 31
"""

import numpy as np
from absl import app, flags

import jacu
from experiments.corpus_flags import corpus_and_reference
from experiments.peers import stack

NEIGHBORS = flags.DEFINE_integer("neighbors", 31, "Neighbours of each frame.")


def main(_: list[str]) -> None:
    points = np.concatenate(stack.features(*stack.list_audio(corpus_and_reference()[0])))
    found = jacu.cluster.cluster_points(points, 60, config=jacu.ClusterConfig(NEIGHBORS.value))
    print(found.diagnostics["factorization"], found.diagnostics["graph"])


if __name__ == "__main__":
    app.run(main)
