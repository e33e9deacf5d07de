"""What a user would assemble from librosa, faiss, SciPy, hmmlearn and scikit-learn."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import soundfile

FRAMES_PER_CELL = 290
MEL: dict[str, Any] = dict(n_mels=40, n_fft=512, win_length=400, hop_length=160, htk=True, fmin=20)


def list_audio(folder: Path) -> tuple[list[Path], list[str]]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".flac", ".ogg"))
    table = folder / "utt2spk"
    speakers = dict(map(str.split, table.read_text().splitlines())) if table.exists() else {}
    return paths, [speakers.get(path.stem, "") for path in paths]


def kmeans(points: np.ndarray, units: int, seed: int) -> Any:
    """scikit-learn's, as the HuBERT recipe sets it."""
    from sklearn.cluster import MiniBatchKMeans

    return MiniBatchKMeans(
        units,
        batch_size=10_000,
        n_init=20,
        max_no_improvement=100,
        reassignment_ratio=0.0,
        compute_labels=False,
        random_state=seed,
    ).fit(points)


def features(paths: Sequence[Path | str], speakers: Sequence[str]) -> list[np.ndarray]:
    """13 dithered mel cepstra with two weighted derivatives, normalised per speaker."""
    import librosa

    random = np.random.default_rng(0)
    utterances = []
    for path in paths:
        samples, rate = soundfile.read(path, dtype="float32")
        samples += random.standard_normal(len(samples), dtype=np.float32) / 32768
        # Kaldi's emphasis, mel scale and frame times, which score better than librosa's own.
        samples[1:] -= 0.97 * samples[:-1]
        spectra = librosa.feature.melspectrogram(y=samples[80:], sr=rate, **MEL)
        # With no floor, which would make quiet frames copies of one another.
        cepstra = librosa.feature.mfcc(
            S=librosa.power_to_db(spectra, amin=1e-30, top_db=None), n_mfcc=13
        )
        slopes = librosa.feature.delta(cepstra, width=5)
        utterances.append(np.vstack([cepstra, slopes, librosa.feature.delta(slopes, width=5)]).T)
    weights = np.repeat(np.array([1, 0.7, 0.49], np.float32), 13)
    for speaker in set(speakers):
        own = [i for i, name in enumerate(speakers) if name == speaker]
        frames = np.concatenate([utterances[i] for i in own])
        mean, scale = frames.mean(0), weights / frames.std(0)
        for i in own:
            utterances[i] = (utterances[i] - mean) * scale
    return utterances


def neighbors(points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the order that sorts points by cell, then indices and distances in that order."""
    import faiss

    dims = points.shape[1]
    cells = faiss.IndexFlatL2(dims)
    index = faiss.IndexIVFFlat(cells, dims, max(1, len(points) // FRAMES_PER_CELL))
    index.train(points)
    order = np.argsort(cells.assign(points, 1)[:, 0], kind="stable")
    points = points[order]
    index.add(points)
    index.nprobe = 24 if k < 128 else 40
    distances, indices = index.search(points, k + 1)
    return order, indices[:, 1:].astype(np.int32), distances[:, 1:]


def affinity(indices: np.ndarray, distances: np.ndarray) -> scipy.sparse.csr_array:
    """The locally scaled similarity, symmetrised by OR and normalised by degree."""
    size, k = indices.shape
    weights = np.exp(np.float32(np.log(0.01)) * distances / np.maximum(distances[:, -1:], 1e-12))
    starts = np.arange(size + 1, dtype=np.int32) * k
    graph = scipy.sparse.csr_array((weights.ravel(), indices.ravel(), starts), shape=(size, size))
    graph = graph + graph.T
    scale = graph.sum(1) ** -0.5
    graph.data *= scale[graph.indices]
    graph.data *= np.repeat(scale, np.diff(graph.indptr))
    return graph


def eigenvectors(graph: scipy.sparse.csr_array, count: int) -> tuple[np.ndarray, np.ndarray]:
    start = np.random.default_rng(0).standard_normal(graph.shape[0], dtype=np.float32)
    return scipy.sparse.linalg.eigsh(graph, count, which="LA", tol=1e-3, v0=start)


def rotate(vectors: np.ndarray) -> np.ndarray:
    """Climbs the sum of cubes by polar factors, then clips."""
    rotation = np.eye(vectors.shape[1], dtype=np.float32)
    for _ in range(30):
        left, _, right = np.linalg.svd(vectors.T @ np.square(vectors @ rotation))
        rotation = left @ right
    rotated = vectors @ rotation
    return np.maximum(rotated, 0) + 0.01 * np.abs(rotated).mean()


def trifactorize(graph: scipy.sparse.csr_array, start: np.ndarray) -> tuple[np.ndarray, float]:
    """Twenty multiplicative steps; returns H and the squared error less the graph's own norm."""
    half = graph.shape[0] // 2
    halves = graph[:half], graph[half:]
    h = start / np.linalg.norm(start, axis=0)
    # SciPy's product uses one core and releases the GIL.
    with ThreadPoolExecutor(2) as pool:
        for step in range(21):
            product = np.concatenate(list(pool.map(lambda rows, h=h: rows @ h, halves)))
            gram, projected = h.T @ h, h.T @ product
            if step == 0:
                s = projected
            s = s * projected / (gram @ s @ gram + 1e-12)
            if step < 20:
                h = h * (0.5 + 0.5 * (product @ s) / (h @ (s @ gram @ s) + 1e-12))
    return h, float(np.sum(gram @ s @ gram * s) - 2 * np.sum(projected * s))


def viterbi(activations: np.ndarray, lengths: Sequence[int]) -> list[np.ndarray]:
    """Five passes of hmmlearn's decoder, with transitions counted between them."""
    from hmmlearn import _hmmc

    units = activations.shape[1]
    scores = np.log(activations / activations.sum(1, keepdims=True) + 1e-4).astype(np.float64)
    utterances = np.split(scores, np.cumsum(lengths)[:-1])
    transitions = np.where(np.eye(units), 5 / 6, 1 / (6 * (units - 1)))
    for _ in range(5):
        paths = [_hmmc.viterbi(np.full(units, 1 / units), transitions, u)[1] for u in utterances]
        pairs = np.concatenate([path[:-1] * units + path[1:] for path in paths])
        counts = np.bincount(pairs, minlength=units**2).reshape(units, units) + 0.1
        transitions = counts / counts.sum(1, keepdims=True)
    return paths
