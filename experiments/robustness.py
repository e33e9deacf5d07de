"""How much the units lose when the audio is padded, repeated, paused or from new speakers.

python -m experiments.robustness --corpus data/russian/audio --reference data/russian/phones.ctm
"""

import csv
import dataclasses
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from absl import app, flags

import jacu
from experiments.corpus_flags import corpus_and_reference
from jacu.cli.options import define_flags, from_flags

RATE = 16_000
CASES = flags.DEFINE_list("cases", "clean,padded,field", "The changes to try.")
SEEDS = flags.DEFINE_integer("seeds", 3, "Each figure is the mean of this many runs.")
SPLIT = flags.DEFINE_string(
    "split", None, "A CSV of `utterance,split`: score `test`, seen and unseen."
)
define_flags(jacu.Settings, flags.FLAGS)

Waveforms = dict[str, np.ndarray]
Labels = Mapping[str, jacu.Segments]


def padded(waveforms: Waveforms) -> tuple[Waveforms, float]:
    """Zeros at both ends, and every tenth file twice. Also returns how far the speech moved."""
    longer = {name: np.pad(samples, int(0.3 * RATE)) for name, samples in waveforms.items()}
    return longer | {f"{name}+copy": longer[name] for name in list(longer)[::10]}, 0.3


def field(waveforms: Waveforms) -> tuple[Waveforms, float]:
    """Long pauses, noise and digital silence, through one of three unequally used microphones."""
    random, changed = np.random.default_rng(0), {}
    microphones = [[1.0], [0.3, -0.2], [0.1, 0.1, 0.05]]
    for name, samples in waveforms.items():
        paused = np.pad(samples, (RATE, int(random.integers(5 * RATE))))
        noisy = paused + samples.std() * 10 ** (-30 / 20) * random.standard_normal(len(paused))
        heard = np.convolve(noisy, microphones[random.choice(3, p=[0.8, 0.15, 0.05])], "same")
        changed[name] = np.pad(heard * random.uniform(0.3, 1), RATE // 5).astype(np.float32)
    return changed, 1.2


CHANGES: dict[str, Callable[[Waveforms], tuple[Waveforms, float]]] = {
    "clean": lambda waveforms: (waveforms, 0.0),
    "padded": padded,
    "field": field,
}


def discovered(corpus: jacu.Corpus, settings: jacu.Settings) -> Labels:
    with tempfile.TemporaryDirectory() as out:
        return jacu.read_labels(jacu.discover(corpus, out, settings).path)


def show(name: str, find: Callable[[jacu.Settings], Labels], reference: Labels) -> None:
    settings, partial = from_flags(jacu.Settings, flags.FLAGS), jacu.LabelOptions(partial=True)
    seeded = [dataclasses.replace(settings, seed=seed) for seed in range(SEEDS.value)]
    runs = [jacu.evaluate(find(each), reference, partial) for each in seeded]
    means = [np.mean([run[key] for run in runs]) for key in ("nmi", "pnmi", "boundary_f")]
    print(f"{name:<10}", " / ".join(f"{mean:.1f}" for mean in means), flush=True)


def show_change(case: str, corpus: jacu.Corpus, reference: Labels) -> None:
    waveforms, shift = CHANGES[case]({u.name: u.read(RATE) for u in corpus.utterances})
    speakers = {
        u.name + copy: u.speaker for u in corpus.utterances for copy in ("", "+copy") if u.speaker
    }
    known = speakers if speakers and case != "field" else None
    changed = jacu.corpus_of_arrays(waveforms, sample_rate=RATE, speakers=known)
    moved = {
        name: jacu.Segments(s.starts + shift, s.ends + shift, s.labels)
        for name, s in reference.items()
    }
    show(case, lambda settings: discovered(changed, settings), moved)


def show_unseen(split: Path, corpus: jacu.Corpus, reference: Labels) -> None:
    with split.open(newline="") as file:
        held_out = {row["utterance"] for row in csv.DictReader(file) if row["split"] == "test"}
    test, train = (
        dataclasses.replace(
            corpus, utterances=[u for u in corpus.utterances if (u.name in held_out) == side]
        )
        for side in (True, False)
    )

    def finder(source: jacu.Corpus) -> Callable[[jacu.Settings], Labels]:
        return lambda s: {t.name: t.segments for t in jacu.transcribe(jacu.fit(source, s), test)}

    show("seen", finder(corpus), reference)
    show("unseen", finder(train), reference)


def main(_: list[str]) -> None:
    folder, labels = corpus_and_reference()
    corpus, reference = jacu.open_corpus(folder), jacu.read_labels(labels)
    for case in CASES.value:
        show_change(case, corpus, reference)
    if SPLIT.value:
        show_unseen(Path(SPLIT.value), corpus, reference)


if __name__ == "__main__":
    app.run(main)
