"""Scores k-means, the thesis's recipe, the default one, and the default less each addition.

python -m experiments.compare_units --corpus data/russian/audio --reference data/russian/phones.ctm
"""

import dataclasses
import tempfile
import time
from collections.abc import Mapping

import numpy as np
from absl import app, flags

import jacu
from experiments.corpus_flags import corpus_and_reference
from experiments.peers import stack
from jacu.core.config import RECIPES, Encoder
from jacu.core.segments import to_segments
from jacu.io.pretrained import encoded

RECIPE_NAMED = {
    "kmeans_hmm": jacu.Recipe(start="kmeans"),
    "thesis": jacu.Settings(recipe="thesis", neighbors=31).to_recipe(),
    "default": RECIPES["default"],
    "no_silence_unit": jacu.Recipe(silence_unit=False),
    "no_foreign_neighbors": jacu.Recipe(foreign_neighbors=False),
    "no_whitening": jacu.Recipe(neighbor_whitening=0),
    "no_file_adaptation": jacu.Recipe(adapt_to_files=False),
    "no_reestimation": jacu.Recipe(rounds=0),
    "one_covariance": jacu.Recipe(shared_covariance=1e9),
    "no_boundary_prior": jacu.Recipe(boundary_weight=0),
}
COLUMNS = "nmi", "pnmi", "boundary_f", "r_value", "segments_per_second", "units_used"

METHODS = flags.DEFINE_list("methods", ["kmeans", *RECIPE_NAMED], "What to compare.")
UNITS = flags.DEFINE_integer("units", 60, "How many units.")
SEEDS = flags.DEFINE_integer("seeds", 3, "Each figure is the mean of this many runs.")
SPEAKERS = flags.DEFINE_bool("speakers", True, "Use the corpus's utt2spk, if it has one.")
EVERY = flags.DEFINE_integer("every", 1, "Take every n-th utterance.")
ENCODER = flags.DEFINE_string("encoder", None, "Compare on this pretrained model's features.")
LAYER = flags.DEFINE_integer("layer", 6, "The encoder's layer.")


def chosen_corpus() -> jacu.Corpus:
    corpus = jacu.open_corpus(corpus_and_reference()[0])
    utterances = [u if SPEAKERS.value else u._replace(speaker=None) for u in corpus.utterances]
    corpus = dataclasses.replace(corpus, utterances=utterances[:: EVERY.value])
    if ENCODER.value is None:
        return corpus
    utterances = list(encoded(corpus, Encoder(ENCODER.value, LAYER.value, 16_000)).utterances)
    return jacu.corpus_of_arrays(
        {u.name: u.read(u.rate) for u in utterances},
        frame_rate=utterances[0].rate,
        speakers={u.name: u.speaker for u in utterances if u.speaker} or None,
    )


def kmeans_units(corpus: jacu.Corpus, seed: int) -> dict[str, jacu.Segments]:
    utterances = corpus.utterances
    if corpus.width is None:
        frames = stack.features(
            [u.source for u in utterances], [u.speaker or "" for u in utterances]
        )
    else:
        frames = [u.read(u.rate) for u in utterances]
    model = stack.kmeans(np.concatenate(frames), UNITS.value, seed)
    rate = utterances[0].rate if corpus.width else 100
    return {
        u.name: to_segments(model.predict(own), rate)
        for u, own in zip(utterances, frames, strict=True)
    }


def scores_of(
    method: str, corpus: jacu.Corpus, reference: Mapping[str, jacu.Segments], seed: int
) -> list[float]:
    if method == "kmeans":
        scores = jacu.evaluate(kmeans_units(corpus, seed), reference)
    else:
        settings = jacu.Settings(UNITS.value, seed=seed)
        with tempfile.TemporaryDirectory() as out:
            run = jacu.discover(
                corpus, out, settings, recipe=RECIPE_NAMED[method], reference=reference
            )
        scores = run.record["scores"]
    return [scores[name] for name in COLUMNS]


def main(_: list[str]) -> None:
    corpus, reference = chosen_corpus(), jacu.read_labels(corpus_and_reference()[1])
    print("| method |", " | ".join(COLUMNS), "| seconds |")
    for method in METHODS.value:
        start = time.perf_counter()
        means = np.mean([scores_of(method, corpus, reference, s) for s in range(SEEDS.value)], 0)
        cells = [*means, (time.perf_counter() - start) / SEEDS.value]
        print(f"| {method} |", " | ".join(f"{cell:.1f}" for cell in cells), "|", flush=True)


if __name__ == "__main__":
    app.run(main)
