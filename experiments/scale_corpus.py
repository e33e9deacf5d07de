"""Makes a longer corpus, with its labels, from a short one played at several speeds.

python -m experiments.scale_corpus --speeds 20 --out data/longer
"""

from pathlib import Path

import numpy as np
import soundfile
from absl import app, flags

import jacu
from experiments.corpus_flags import corpus_and_reference
from jacu.io.ctm import write_ctm

RATE = 16_000
OUT = flags.DEFINE_string("out", None, "Gets audio/ and phones.ctm.", required=True)
SPEEDS = flags.DEFINE_integer("speeds", 20, "How many, from 0.9 to 1.1 times the original.")


def main(_: list[str]) -> None:
    folder, labels = corpus_and_reference()
    reference, out, scaled = jacu.read_labels(labels), Path(OUT.value), {}
    (out / "audio").mkdir(parents=True)
    for utterance in jacu.open_corpus(folder).utterances:
        starts, ends, phones = reference[utterance.name]
        for number, stretch in enumerate(np.linspace(0.9, 1.1, SPEEDS.value)):
            name = f"{utterance.name.replace('/', '_')}_{number}"
            soundfile.write(out / "audio" / f"{name}.wav", utterance.read(RATE * stretch), RATE)
            scaled[name] = jacu.Segments(starts * stretch, ends * stretch, phones)
    write_ctm(out / "phones.ctm", scaled.items())


if __name__ == "__main__":
    app.run(main)
