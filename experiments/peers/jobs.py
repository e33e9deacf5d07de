"""The peers' whole jobs, from audio files to a CTM file. They load nothing of jacu or JAX.

python -m experiments.peers.jobs --job stack --corpus AUDIO --out FOLDER
"""

import contextlib
import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from absl import app, flags

from experiments.peers import stack

JOB = flags.DEFINE_enum("job", None, ["stack", "kmeans", "predict"], "Which peer.", required=True)
CORPUS = flags.DEFINE_string("corpus", None, "A folder of audio.", required=True)
OUT = flags.DEFINE_string("out", None, "For units.ctm, run.json and k-means' model.", required=True)
UNITS = flags.DEFINE_integer("units", 60, "How many units.")
NEIGHBORS = flags.DEFINE_integer("neighbors", 31, "Neighbours of each frame.")

_seconds: dict[str, float] = {}


@contextlib.contextmanager
def _stage(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    _seconds[name] = time.perf_counter() - start


def _run_stack(utterances: Sequence[np.ndarray]) -> tuple[list[np.ndarray], dict[str, object]]:
    with _stage("neighbours"):
        order, indices, distances = stack.neighbors(np.concatenate(utterances), NEIGHBORS.value)
    with _stage("graph"):
        graph = stack.affinity(indices, distances)
        del indices, distances
    with _stage("eigenvectors"):
        vectors = stack.eigenvectors(graph, UNITS.value)[1]
    with _stage("rotation"):
        start = stack.rotate(vectors)
    with _stage("factorisation"):
        activations, objective = stack.trifactorize(graph, start)
    with _stage("viterbi"):
        paths = stack.viterbi(activations[np.argsort(order)], list(map(len, utterances)))
    return paths, {"factorization": {"objective": objective}}


def _run_kmeans(utterances: Sequence[np.ndarray], saved: Path) -> list[np.ndarray]:
    import joblib

    points = np.concatenate(utterances)
    if JOB.value == "kmeans":
        with _stage("model"):
            joblib.dump(stack.kmeans(points, UNITS.value, seed=0), saved)
    with _stage("units"):
        labels = joblib.load(saved).predict(points)
    return np.split(labels, np.cumsum(list(map(len, utterances)))[:-1])


def main(_: list[str]) -> None:
    out = Path(OUT.value)
    out.mkdir(parents=True, exist_ok=True)
    paths, speakers = stack.list_audio(Path(CORPUS.value))
    with _stage("features"):
        utterances = stack.features(paths, speakers)
    if JOB.value == "stack":
        labels, solvers = _run_stack(utterances)
    else:
        labels, solvers = _run_kmeans(utterances, out / "kmeans.joblib"), {}
    with (out / "units.ctm").open("w") as file:
        for path, own in zip(paths, labels, strict=True):
            starts = np.flatnonzero(np.diff(own, prepend=-1))
            columns = starts / 100, np.diff(starts, append=len(own)) / 100, own[starts]
            rows = zip(*(column.tolist() for column in columns), strict=True)
            file.writelines(f"{path.stem} 1 {a:.2f} {b:.2f} {unit}\n" for a, b, unit in rows)
    (out / "run.json").write_text(json.dumps({"seconds": _seconds, "solvers": solvers}))


if __name__ == "__main__":
    app.run(main)
