"""Kaldi data directories: `wav.scp` with `segments`, or `feats.scp`."""

import functools
import math
import re
import subprocess
from pathlib import Path

import numpy as np

from jacu.core.config import CorpusOptions
from jacu.core.corpus import Utterance
from jacu.core.errors import InputError
from jacu.io.arrays import open_features
from jacu.io.audio import open_audio
from jacu.io.files import import_extra, read_lines, stamp
from jacu.io.listings import Listing

_ARCHIVE_ENTRY = re.compile(r"(?P<file>.+?)(?P<place>(:\d+)?(\[[\d:,]*\])?)")


def is_kaldi_folder(path: Path) -> bool:
    return (path / "wav.scp").is_file() or (path / "feats.scp").is_file()


def _table(path: Path) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, line in read_lines(path):
        key, *rest = line.split(maxsplit=1)
        if not rest:
            raise InputError(f"{path}, line {number}, has nothing after the id {key[:80]!r}.")
        if key in table:
            raise InputError(f"{path}, line {number}, repeats the id {key}.")
        table[key] = rest[0]
    return table


def _located(file: str, folder: Path) -> Path:
    # Kaldi reads from where a recipe runs, which is usually two folders above its data.
    places = [Path(), folder, *folder.resolve().parents[:2]]
    return next((place / file for place in places if (place / file).exists()), Path(file))


def _output_of(command: str) -> bytes:
    finished = subprocess.run(command, shell=True, capture_output=True, stdin=subprocess.DEVNULL)
    if finished.returncode:
        reason = finished.stderr.decode(errors="replace").strip()[-200:]
        raise InputError(
            f"The command {command!r} failed with status {finished.returncode}: {reason}"
        )
    return finished.stdout


def _span(table: Path, name: str, row: str) -> tuple[str, float, float]:
    try:
        recording, first, last = row.split()
        start, end = float(first), math.inf if float(last) == -1 else float(last)
    except ValueError:
        start = end = math.nan
    if not 0 <= start < end:
        raise InputError(
            f"{table}: {name} needs a recording, a start and a later end in seconds, not {row!r}."
        )
    return recording, start, end


def _list_recordings(folder: Path, options: CorpusOptions) -> Listing:
    script, segments = folder / "wav.scp", folder / "segments"
    recordings = _table(script)
    commands = [entry for entry in recordings.values() if entry.endswith("|")]
    if commands and not options.allow_commands:
        raise InputError(
            f"{script} holds shell commands, such as {commands[0][:80]!r}. If you trust them, "
            "pass --allow_commands."
        )
    # The segments of one recording follow one another.
    output_of = functools.lru_cache(maxsize=2)(_output_of)

    def open_segment(name: str, row: str) -> Utterance:
        recording, start, end = _span(segments, name, row)
        if (entry := recordings.get(recording)) is None:
            raise InputError(
                f"{segments}: the recording of {name}, {recording}, is not in wav.scp."
            )
        opened = functools.partial(open_audio, name, channel=options.channel, span=(start, end))
        if entry.endswith("|"):
            return opened(lambda: output_of(entry[:-1]), source=f"The output of {entry!r}")
        return opened(_located(entry, folder))

    rows = _table(segments) if segments.is_file() else {name: f"{name} 0 -1" for name in recordings}
    return [functools.partial(open_segment, name, row) for name, row in rows.items()]


def _list_features(folder: Path, frame_rate: float) -> Listing:
    library = import_extra("kaldi_native_io", "formats", f"Reading {folder / 'feats.scp'}")

    def open_matrix(name: str, entry: str) -> Utterance:
        parts = _ARCHIVE_ENTRY.fullmatch(entry)
        # The library would run an entry with a pipe as a command.
        if parts is None or "|" in (file := str(_located(parts["file"], folder).absolute())):
            raise InputError(f"{folder / 'feats.scp'}: {name} is a command; copy-feats it first.")
        version = stamp(Path(file)) + parts["place"]

        def load() -> np.ndarray:
            try:
                return np.array(library.FloatMatrix.read(file + parts["place"]).numpy())
            except RuntimeError as error:
                reason = str(error).rpartition("[E] ")[2].strip()
                raise InputError(f"{entry} is not a Kaldi matrix: {reason}") from error

        return open_features(name, entry, load, frame_rate, version)

    return [functools.partial(open_matrix, *row) for row in _table(folder / "feats.scp").items()]


def list_kaldi(folder: Path, options: CorpusOptions) -> Listing:
    """The audio of a data directory or, given a frame rate, its features."""
    if options.frame_rate is not None and (folder / "feats.scp").is_file():
        return _list_features(folder, options.frame_rate)
    if options.frame_rate is not None:
        raise InputError(f"--frame_rate is for features, and {folder} holds no feats.scp.")
    if not (folder / "wav.scp").is_file():
        raise InputError(f"{folder} holds features; give their frames a second as --frame_rate.")
    return _list_recordings(folder, options)
