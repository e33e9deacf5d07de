"""What the readers of labels share: parsing lines, and checking the segments they give."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from jacu.core.errors import InputError
from jacu.core.segments import Segments
from jacu.io.files import read_lines

Row = tuple[float, float, str]
Parsed = TypeVar("Parsed")

MAX_SECONDS = 48 * 3600
MAX_LABEL_CHARACTERS = 200
# Starts and durations that were rounded apart can overlap by this much.
_ROUNDING_SECONDS = 0.0151


def parse_lines(
    path: Path,
    parse: Callable[[list[str]], Parsed],
    expected: str,
    lines: Iterable[tuple[int, str]] | None = None,
) -> list[Parsed]:
    """Applies `parse` to the fields of each line, and names the line on which it fails."""
    parsed = []
    for number, line in read_lines(path) if lines is None else lines:
        try:
            parsed.append(parse(line.split()))
        except ValueError:
            raise InputError(
                f"{path}, line {number}, should be {expected}. It reads {line[:80]!r}."
            ) from None
    return parsed


def segments_of(rows: Sequence[Row], source: object) -> Segments:
    """Sorts rows of start, end and label, leaving out those that take no time."""
    starts, ends, labels = zip(*rows, strict=True) if rows else ((), (), ())
    if max(map(len, labels), default=0) > MAX_LABEL_CHARACTERS:
        raise InputError(
            f"{source}: a label is past the limit of {MAX_LABEL_CHARACTERS} characters."
        )
    found = Segments(np.array(starts, float), np.array(ends, float), np.array(labels, str))
    is_valid = (found.starts >= 0) & (found.starts <= found.ends) & (found.ends <= MAX_SECONDS)
    if not is_valid.all():
        start, end, _ = rows[int(is_valid.argmin())]
        raise InputError(
            f"{source}: a segment runs from {start:g} to {end:g} s. Times must go forward, "
            f"within 0 and {MAX_SECONDS} s."
        )
    order = np.argsort(found.starts, kind="stable")
    found = Segments(*(field[order[(found.ends > found.starts)[order]]] for field in found))
    overlaps = np.flatnonzero(found.ends[:-1] - found.starts[1:] > _ROUNDING_SECONDS)
    if len(overlaps):
        raise InputError(
            f"{source}: segments overlap at {found.starts[overlaps[0] + 1]:g} s. Keep one tier "
            "and one channel; in a CTM file the fourth column is a duration."
        )
    return found
