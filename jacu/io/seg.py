"""SEG files: a header, a line of `#`, then `utterance unit first_frame frames` for each segment."""

import collections
import itertools
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from jacu.core.errors import InputError
from jacu.core.segments import Segments, to_segments
from jacu.core.transcript import Transcript
from jacu.io.files import read_lines, write_lines
from jacu.io.names import escape, unescape
from jacu.io.rows import Row, parse_lines, segments_of

_STATE = re.compile(r"(?<=.)#\d+$")


def read_seg(path: Path) -> dict[str, Segments]:
    """The states of a phone, `m#0` and `m#1`, all take its label."""
    lines = read_lines(path)
    above = itertools.takewhile(lambda line: line[1].strip("#"), lines)
    header = {line.split()[0].upper(): line.split()[-1] for _, line in above}
    try:
        shift = float(header.get("FSHIFT", "0.01"))
    except ValueError:
        raise InputError(f"{path}: FSHIFT must be seconds, like 0.01.") from None
    rows: dict[str, list[Row]] = collections.defaultdict(list)
    entry = None

    def parse(fields: list[str]) -> None:
        nonlocal entry
        if len(fields) == 3 and fields[0].startswith("-"):
            fields = ["-", fields[0][1:], *fields[1:]]
        name, unit, first, count = fields
        entry = entry if name == "-" else name
        if entry is None:
            raise ValueError
        start = int(first) - 1
        rows[entry].append((start * shift, (start + int(count)) * shift, _STATE.sub("", unit)))

    parse_lines(path, parse, "`utterance unit first_frame frames`", lines)
    if not rows:
        raise InputError(f"{path} holds no segments below a line of `#`, as a SEG file does.")
    return {unescape(name): segments_of(own, f"{path}, {name}") for name, own in rows.items()}


def write_seg(path: Path, transcripts: Iterable[Transcript]) -> None:
    entries, total, shift = 0, 0, 0.01
    # The header counts what follows it.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as body:
        for transcript in transcripts:
            starts, ends, units = to_segments(transcript.units, 1)
            names = itertools.chain([escape(transcript.name)], itertools.repeat("-"))
            rows = zip(names, units.tolist(), starts.tolist(), ends.tolist(), strict=False)
            body.writelines(f"{n} S{unit} {a + 1:.0f} {b - a:.0f}\n" for n, unit, a, b in rows)
            entries, total = entries + (len(units) > 0), total + len(units)
            shift = 1 / transcript.frame_rate
        header = ["DATATYPE SEG", "SEGTYPE UNIT", f"NENTRY {entries}", f"NSEG {total}"]
        header += [f"FSHIFT {shift:.10g}", "TIMEBASE DISCRETE", "#"]
        body.seek(0)
        write_lines(path, itertools.chain(header, (line[:-1] for line in body)))
