"""Praat's TextGrid files, long or short."""

import io
import json
import re
from pathlib import Path
from typing import Any

from praatio.utilities import errors, textgrid_io

from jacu.core.errors import InputError
from jacu.core.segments import Segments
from jacu.io.rows import segments_of

_PHONE_TIER = re.compile(
    r"(?<![a-z])((ph|f)on(e|em|et|o|\b)|phn\b|segment|mau\b|ipa\b|units\b)", re.I
)
_OTHER_TIER = re.compile(r"word|phrase|sentence|utterance|syll|\bort", re.I)


def _chosen_tier(path: Path, tiers: list[dict[str, Any]], wanted: str | None) -> dict[str, Any]:
    intervals = {str(i): t for i, t in enumerate(tiers, 1) if t["class"] == "IntervalTier"}
    if wanted is not None:
        matches = [t for t in intervals.values() if t["name"].casefold() == wanted.casefold()]
        matches = matches or [tier for number, tier in intervals.items() if number == wanted]
    elif len(intervals) == 1:
        matches = [tier for tier in intervals.values() if not _OTHER_TIER.search(tier["name"])]
    else:
        matches = [tier for tier in intervals.values() if _PHONE_TIER.search(tier["name"])]
    if len(matches) != 1:
        names = ", ".join(f"{number} {tier['name']!r}" for number, tier in intervals.items())
        raise InputError(
            f"{path} has {len(matches) or 'no'} interval tiers named "
            f"{'like a phone tier' if wanted is None else repr(wanted)}. Choose one with --tier, "
            f"by name or number: {names or 'it has none'}."
        )
    return matches[0]


def read_textgrid(path: Path, tier: str | None = None) -> Segments:
    """One interval tier: that of the name or number `tier`, or else the one named for phones."""
    content = path.read_bytes()
    try:
        # Praat saves as UTF-8 or UTF-16, like JSON. The parser drops a last line with no end.
        text = io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read() + "\n"
        chosen = _chosen_tier(
            path, textgrid_io.parseTextgridStr(text.lstrip(), True)["tiers"], tier
        )
        rows = [(float(start), float(end), label) for start, end, label in chosen["entries"]]
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is neither UTF-8 nor UTF-16 text; save it as one of them."
        ) from error
    except (errors.PraatioException, ValueError, LookupError, AttributeError) as error:
        raise InputError(f"{path} is not a whole TextGrid as Praat saves one in text.") from error
    return segments_of(rows, path)


def textgrid_text(segments: Segments) -> str:
    """A long TextGrid with one tier, `units`. There must be a segment."""
    rows = zip(
        segments.starts.tolist(), segments.ends.tolist(), map(str, segments.labels), strict=True
    )
    extent = {"xmin": 0, "xmax": float(segments.ends[-1])}
    tier = {"class": "IntervalTier", "name": "units", "entries": list(rows), **extent}
    return textgrid_io.getTextgridAsStr({"tiers": [tier], **extent}, "long_textgrid", False)
