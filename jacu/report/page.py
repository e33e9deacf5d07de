"""Puts the report together."""

from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from jacu.core.segments import to_frames
from jacu.io.files import written_whole
from jacu.report import media
from jacu.report.digest import Digest
from jacu.report.examples import load_excerpts, unit_cards, utterance_views
from jacu.units.analysis import FrameReader
from jacu.units.model import UnitModel
from jacu.units.scoring import GRID_RATE

_MOST_PHONES = 100
_CONFUSION_UTTERANCES = 2000


def _counts(digest: Digest) -> tuple[np.ndarray, np.ndarray]:
    """The commonest phones, and their frames `[phones, units]`."""
    names = list(digest.scored)[:: 1 + len(digest.scored) // _CONFUSION_UTTERANCES]
    phones, numbers = np.unique(
        np.concatenate([digest.phones[n].labels for n in names]), return_inverse=True
    )
    counts = np.zeros((len(phones), len(digest.frames)))
    for name in names:
        units, truth = digest.scored[name], digest.phones[name]
        frames = int(units.ends.max(initial=0) * GRID_RATE)
        at_phone, at_unit = (to_frames(side, GRID_RATE, frames) for side in (truth, units))
        both = (at_phone >= 0) & (at_unit >= 0)
        np.add.at(counts, (numbers[at_phone[both]], units.labels[at_unit[both]]), 1)
        numbers = numbers[len(truth.labels) :]
    order = np.argsort(-counts.sum(1), kind="stable")[:_MOST_PHONES]
    return phones[order], counts[order]


def _confusions(digest: Digest, cards: list[dict[str, Any]]) -> dict[str, Any]:
    """Also names each card's commonest phones."""
    phones, counts = _counts(digest)
    of_unit = counts / counts.sum(0).clip(1)
    for card, shares in zip(cards, of_unit.T, strict=True):
        card["phones"] = [
            (phones[i], 100 * shares[i]) for i in np.argsort(-shares)[:3] if shares[i] >= 0.1
        ]
    # Each unit under its commonest phone, which draws a diagonal.
    order = np.lexsort((-counts.max(0), counts.argmax(0)))
    return {
        "phones": phones,
        "units": order,
        "pictures": {
            "Each unit's frames, by phone (columns sum to one)": media.picture(of_unit[:, order]),
            "Each phone's frames, by unit (rows sum to one)": media.picture(
                counts[:, order] / counts.sum(1, keepdims=True).clip(1)
            ),
        },
    }


def _charts(solvers: dict[str, Any]) -> list[dict[str, Any]]:
    series = [
        ("Eigenvalues of the graph", "eigenvector", "eigenvectors", "values"),
        ("Frames that changed unit in Viterbi", "pass", "viterbi", "changed_frames"),
        ("Frames that changed unit in training", "round", "model", "changed_frames"),
    ]
    charts = []
    for title, step, solver, key in series:
        if len(values := np.array(solvers.get(solver, {}).get(key, []))) > 1:
            low, high = values.min() if key == "values" else 0, values.max()
            points = media.curve(values, low, high)
            charts.append(
                {
                    "title": title,
                    "step": step,
                    "count": len(values),
                    "low": low,
                    "high": high,
                    "points": points,
                }
            )
    return charts


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.1f}" if abs(value) >= 2 else f"{value:.3g}"
    return str(value)


def write_report(
    path: Path, record: dict[str, Any], digest: Digest, model: UnitModel, reader: FrameReader
) -> None:
    """One page that needs no other file and no network."""
    loaded = load_excerpts(digest, reader.analysis)
    cards = unit_cards(digest, loaded, reader.analysis.frame_rate)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("jacu", "report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["shown"] = _shown
    page = templates.get_template("report.html").render(
        record=record,
        has_audio=bool(loaded[0].rate),
        cards=cards,
        confusions=_confusions(digest, cards) if digest.scored else None,
        utterances=utterance_views(loaded, model, reader),
        charts=_charts(record["solvers"]),
    )
    with written_whole(path) as scratch:
        # A file's name need not be valid text.
        scratch.write_text(page, "utf-8", errors="replace")
