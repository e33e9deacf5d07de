"""Scoring units against a reference."""

from collections.abc import Mapping

import numpy as np

from jacu.api.sources import Location
from jacu.core.config import LabelOptions
from jacu.core.errors import InputError
from jacu.core.segments import Segments
from jacu.io.labels import read_labels
from jacu.io.names import match_names
from jacu.units.scoring import score_units

Labels = Mapping[str, Segments]

_ADVICE = " If the reference is meant to cover only part of the speech, pass --partial."


def as_labels(labels: Labels | Location, options: LabelOptions) -> Labels:
    return labels if isinstance(labels, Mapping) else read_labels(labels, options)


def _check_lengths(ours: np.ndarray, theirs: np.ndarray, partial: bool) -> None:
    """A wrong frame or sample rate stretches every utterance alike; unlabelled ends do not."""
    ratios = np.log(ours / theirs)
    lower, middle, upper = np.quantile(ratios, [0.25, 0.5, 0.75])
    is_steady = len(ratios) > 2 and upper - lower < 0.02
    is_off = abs(middle) > (0.05 if is_steady else 0.4) and np.median(abs(ours - theirs)) > 0.1
    if is_off and not (partial and middle > 0):
        raise InputError(
            f"The utterances last {np.exp(middle):.2f} times as long as their references, so a "
            "rate must be wrong: see --frame_rate, --label_rate and --phn_rate."
            + _ADVICE
            * bool(middle > 0)
        )


def paired_references(seconds: Mapping[str, float], reference: Labels, partial: bool) -> Labels:
    """The reference of each utterance that has one, given how long each lasts."""
    matches = {
        ours: reference[theirs]
        for ours, theirs in match_names(seconds, reference).items()
        if seconds[ours] and len(reference[theirs].ends)
    }
    if not matches or (not partial and 2 * len(matches) < min(len(seconds), len(reference))):
        stray = next((name for name in seconds if name not in matches), "")
        raise InputError(
            f"Only {len(matches):,} of {len(seconds):,} utterances match one of the "
            f"{len(reference):,} in the reference, whose names look like "
            f"{next(iter(reference), '')!r}; {stray!r} has no match." + _ADVICE * bool(matches)
        )
    lengths = np.array([(seconds[name], own.ends.max()) for name, own in matches.items()])
    _check_lengths(lengths[:, 0], lengths[:, 1], partial)
    return matches


def evaluate(
    found: Labels | Location, reference: Labels | Location, options: LabelOptions = LabelOptions()
) -> dict[str, float]:
    """The scores of docs/scores.md. Each side is a file, a folder, or segments by utterance."""
    units, phones = as_labels(found, options), as_labels(reference, options)
    seconds = {name: float(segments.ends.max(initial=0)) for name, segments in units.items()}
    pairs = paired_references(seconds, phones, options.partial)
    return score_units([units[name] for name in pairs], list(pairs.values())) | {
        "utterances_matched": len(pairs),
        "utterances_found": len(units),
        "utterances_in_reference": len(phones),
    }
