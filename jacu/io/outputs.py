"""Writes units in the formats that other tools read, each whole or not at all."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath

import numpy as np

from jacu.core.corpus import Corpus
from jacu.core.errors import InputError
from jacu.core.segments import to_segments
from jacu.core.transcript import Transcript
from jacu.io.ctm import write_ctm
from jacu.io.files import filled_whole, write_lines, written_whole
from jacu.io.listings import SHARD_ROW, read_manifest
from jacu.io.names import escape, relative_file
from jacu.io.seg import write_seg
from jacu.io.textgrid import textgrid_text


def _spaced(transcript: Transcript) -> str:
    return " ".join(map(str, transcript.units.tolist()))


def _record(transcript: Transcript) -> str:
    starts, ends, merged = to_segments(transcript.units, 1)
    record = {
        "id": transcript.name,
        "frame_rate": transcript.frame_rate,
        "units": transcript.units.tolist(),
        "merged_units": merged.tolist(),
        "durations": (ends - starts).astype(int).tolist(),
    }
    return json.dumps(record, separators=(",", ":"))


def _own_file(folder: Path, name: str, suffix: str) -> Path:
    path = folder / relative_file(name, suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        raise InputError(f"Two utterances would share {path.name} on this disk; rename {name}.")
    return path


def _write_textgrids(folder: Path, transcripts: Iterable[Transcript]) -> None:
    with filled_whole(folder) as scratch:
        for transcript in transcripts:
            if len(transcript.units):
                text = textgrid_text(transcript.segments)
                _own_file(scratch, transcript.name, ".TextGrid").write_text(text, "utf-8")


def write_posteriors(folder: Path, utterances: Iterable[tuple[str, np.ndarray]]) -> None:
    with filled_whole(folder) as scratch:
        for name, posteriors in utterances:
            np.save(_own_file(scratch, name, ".npy"), posteriors)


def _manifest_lines(corpus: Corpus) -> Iterator[str]:
    yield corpus.root or "."
    for utterance in corpus.utterances:
        suffix = PurePath(utterance.source).suffix if corpus.root else ".wav"
        if re.search("[\t\r\n\udc80-\udcff]", utterance.name):
            raise InputError(f"A manifest cannot hold the name {utterance.name!r}; rename it.")
        yield f"{utterance.name}{suffix}\t{utterance.length}"


def has_manifest(path: Path, corpus: Corpus) -> bool:
    """Whether the manifest beside a `.km` file already lists this corpus, in its order."""
    if not path.with_suffix(".tsv").is_file():
        return False
    theirs = [name for name, _ in read_manifest(path.with_suffix(".tsv"))[1]]
    ours = [utterance.name for utterance in corpus.utterances]
    # The rows of fairseq's shards have no names, and follow the manifest they were dumped from.
    are_shards = corpus.width is not None and all(map(SHARD_ROW.search, ours))
    return theirs == ours or (are_shards and len(theirs) == len(ours))


def write_km(path: Path, transcripts: Iterable[Transcript], corpus: Corpus) -> None:
    """One line an utterance, and a manifest beside it unless the right one is there."""
    manifest = None if has_manifest(path, corpus) else list(_manifest_lines(corpus))
    with written_whole(path) as scratch:
        write_lines(scratch, map(_spaced, transcripts))
        if manifest:
            # Old units must never stand beside a new manifest.
            path.resolve().unlink(missing_ok=True)
            write_lines(path.with_suffix(".tsv"), manifest)


WRITERS: dict[str, Callable[[Path, Iterable[Transcript]], None]] = {
    "ctm": lambda path, found: write_ctm(path, ((t.name, t.segments) for t in found)),
    "textgrid": _write_textgrids,
    "seg": write_seg,
    "jsonl": lambda path, found: write_lines(path, map(_record, found)),
    "frames": lambda path, found: write_lines(
        path, (f"{escape(t.name)} {_spaced(t)}" for t in found)
    ),
}
