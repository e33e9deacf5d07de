"""CTM files: one line a segment, `utterance channel start duration label [confidence]`."""

import collections
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from jacu.core.errors import InputError
from jacu.core.segments import Segments
from jacu.io.files import read_lines, written_whole
from jacu.io.names import escape, unescape

MAX_SECONDS = 48 * 3600
# Starts and durations that were rounded apart can overlap by this much.
_ROUNDING_SECONDS = 0.0151


def _parse(line: str) -> tuple[str, float, float, str]:
    fields = line.split()
    if len(fields) < 5:
        raise ValueError("it needs five fields: utterance, channel, start, duration and label")
    try:
        start, duration = float(fields[2]), float(fields[3])
    except ValueError:
        raise ValueError("start and duration must be seconds, written like 0.25") from None
    if not (start >= 0 and duration >= 0 and start + duration <= MAX_SECONDS):
        raise ValueError(f"its times must be seconds, from 0 to {MAX_SECONDS}")
    return fields[0], start, start + duration, fields[4]


def read_ctm(path: Path) -> dict[str, Segments]:
    """Each utterance's segments in order of time. Lines that start with `;;` are comments."""
    rows = collections.defaultdict(list)
    for number, line in read_lines(path):
        if not line.startswith((";;", "#")):
            try:
                name, start, end, label = _parse(line)
            except ValueError as error:
                message = f"{path}, line {number}, is not CTM: {error}. It reads {line[:80]!r}."
                raise InputError(message) from None
            if end > start:
                rows[name].append((start, end, label))
    if not rows:
        raise InputError(f"{path} holds no segments.")

    utterances = {}
    for name, own in rows.items():
        segments = Segments(*map(np.array, zip(*sorted(own), strict=True)))
        overlaps = np.flatnonzero(segments.ends[:-1] - segments.starts[1:] > _ROUNDING_SECONDS)
        if len(overlaps):
            raise InputError(
                f"{path}: segments of {name} overlap at {segments.starts[overlaps[0] + 1]:g} s. "
                "Keep one tier and one channel, and give durations in the fourth column."
            )
        utterances[unescape(name)] = segments
    return utterances


def write_ctm(path: Path, utterances: Iterable[tuple[str, Segments]]) -> None:
    """Writes utterances as they arrive, with times to the millisecond."""
    with written_whole(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        for name, segments in utterances:
            field, starts = escape(name), segments.starts.round(3)
            columns = starts, segments.ends.round(3) - starts, segments.labels
            file.writelines(
                f"{field} 1 {start:.3f} {duration:.3f} {label}\n"
                for start, duration, label in zip(*(c.tolist() for c in columns), strict=True)
            )
