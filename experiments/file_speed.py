"""Times every reader and writer on a corpus, and on several times as much.

python -m experiments.file_speed --corpus data/russian/audio --reference data/russian/phones.ctm
"""

import dataclasses
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from absl import app, flags

import jacu
from experiments.corpus_flags import corpus_and_reference
from jacu.core.segments import to_frames
from jacu.core.threads import map_in_threads
from jacu.io import outputs

RATE = 16_000
TIMES = flags.DEFINE_list("times", "1,10", "The sizes, as multiples of the corpus.")
AUDIO = flags.DEFINE_list("audio", "wav,flac,mp3,ogg,nist", "The audio formats.")

Job = tuple[str, Callable[[], object]]


def read_whole(path: Path, frame_rate: float | None = None) -> None:
    corpus = jacu.open_corpus(path, jacu.CorpusOptions(frame_rate=frame_rate))
    for _ in map_in_threads(lambda u: u.read(frame_rate or RATE), corpus.utterances):
        pass


def recode(corpus: jacu.Corpus, folder: Path) -> None:
    """One copy in each format; larger corpora are links to these."""
    for kind in [*AUDIO.value, "npy"]:
        (folder / kind).mkdir()
    for number, utterance in enumerate(corpus.utterances):
        samples = utterance.read(RATE)
        for kind in AUDIO.value:
            soundfile.write(folder / kind / f"{number}.{kind}", samples, RATE)
        np.save(folder / "npy" / f"{number}.npy", np.resize(samples, (len(samples) // 160, 39)))


def corpus_jobs(originals: Path, folder: Path, times: int) -> Iterator[Job]:
    for kind in [*AUDIO.value, "npy"]:
        (folder / kind).mkdir()
        for copy in range(times):
            (folder / kind / str(copy)).symlink_to(originals / kind)
        yield f"read {kind}", partial(read_whole, folder / kind, 100 if kind == "npy" else None)
    paths = sorted(
        folder / AUDIO.value[0] / str(c) / p.name
        for c in range(times)
        for p in (originals / AUDIO.value[0]).iterdir()
    )
    (folder / "wav.scp").write_text("".join(f"{n} {path}\n" for n, path in enumerate(paths)))
    (folder / "utt2spk").write_text("".join(f"{n} s{n % 9}\n" for n in range(len(paths))))
    yield "read wav.scp and utt2spk", lambda: read_whole(folder)
    (folder / "all.tsv").write_text("/\n" + "".join(f"{path}\t1\n" for path in paths))
    yield "read manifest", lambda: read_whole(folder / "all.tsv")


def label_jobs(corpus: jacu.Corpus, folder: Path, times: int) -> Iterator[Job]:
    reference, transcripts, utterances = jacu.read_labels(corpus_and_reference()[1]), [], []
    for kind in ("lab", "phn"):
        (folder / kind).mkdir()
    for number, utterance in enumerate(list(corpus.utterances) * times):
        phones = reference[utterance.name]
        units = to_frames(phones, 100, round(utterance.seconds * 100)) % 60
        transcripts.append(jacu.Transcript(str(number), units, 100))
        utterances.append(utterance._replace(name=str(number)))
        for kind, ticks in (("lab", 1e7), ("phn", RATE)):
            rows = (
                f"{a * ticks:.0f} {b * ticks:.0f} {c}\n" for a, b, c in zip(*phones, strict=True)
            )
            (folder / kind / f"{number}.{kind}").write_text("".join(rows))

    whole = dataclasses.replace(corpus, utterances=utterances)
    writers = outputs.WRITERS | {"km": lambda path, found: outputs.write_km(path, found, whole)}
    for kind, write in writers.items():
        path = folder / f"units.{'txt' if kind == 'frames' else kind}"
        yield f"write {kind}", partial(write, path, transcripts)
        yield f"read {kind}", partial(jacu.read_labels, path)
    for kind in ("lab", "phn"):
        yield f"read {kind}", partial(jacu.read_labels, folder / kind)
    one_hot = ((t.name, np.eye(60, dtype=np.float32)[t.units]) for t in transcripts)
    yield "write posteriors", lambda: outputs.write_posteriors(folder / "posteriors", one_hot)


def main(_: list[str]) -> None:
    corpus, seconds = jacu.open_corpus(corpus_and_reference()[0]), dict[str, list[float]]()
    with tempfile.TemporaryDirectory() as originals:
        recode(corpus, Path(originals))
        for times in map(int, TIMES.value):
            with tempfile.TemporaryDirectory() as audio, tempfile.TemporaryDirectory() as labels:
                jobs = [
                    *corpus_jobs(Path(originals), Path(audio), times),
                    *label_jobs(corpus, Path(labels), times),
                ]
                for name, job in jobs:
                    start = time.perf_counter()
                    job()
                    seconds.setdefault(name, []).append(time.perf_counter() - start)
    for name, own in seconds.items():
        print(f"{name:<26}" + "".join(f"{each:8.2f} s" for each in own))


if __name__ == "__main__":
    app.run(main)
