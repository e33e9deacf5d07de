"""CTM files: one line a segment, `utterance channel start duration label [confidence]`."""

import collections
from collections.abc import Iterable, Iterator
from pathlib import Path

from jacu.core.segments import Segments
from jacu.io.files import write_lines
from jacu.io.names import escape, unescape
from jacu.io.rows import Row, parse_lines, segments_of


def read_ctm(path: Path) -> dict[str, Segments]:
    """Each utterance's segments in order of time. Lines that start with `;;` are comments."""
    rows: dict[str, list[Row]] = collections.defaultdict(list)

    def parse(fields: list[str]) -> None:
        if not fields[0].startswith((";;", "#")):
            name, _channel, start, duration, label, *_ = fields
            rows[name].append((float(start), float(start) + float(duration), label))

    parse_lines(path, parse, "`utterance channel start duration label`, with seconds like 0.25")
    return {unescape(name): segments_of(own, f"{path}, {name}") for name, own in rows.items()}


def ctm_lines(name: str, segments: Segments) -> Iterator[str]:
    field, starts = escape(name), segments.starts.round(3)
    columns = starts, segments.ends.round(3) - starts, segments.labels
    for start, duration, label in zip(*(column.tolist() for column in columns), strict=True):
        yield f"{field} 1 {start:.3f} {duration:.3f} {label}"


def write_ctm(path: Path, utterances: Iterable[tuple[str, Segments]]) -> None:
    """Writes utterances as they arrive, with times to the millisecond."""
    write_lines(path, (line for utterance in utterances for line in ctm_lines(*utterance)))
