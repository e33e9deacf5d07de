"""`jacu evaluate`"""

import dataclasses
import json

import jacu
from jacu.cli.display import print_scores
from jacu.cli.options import Command
from jacu.core.config import LabelOptions, setting


@dataclasses.dataclass(frozen=True)
class PrintFlags:
    json: bool = setting(False, "Print the scores as one JSON object.")


def _run(found: str, reference: str, style: PrintFlags, options: LabelOptions) -> None:
    scores = jacu.evaluate(found, reference, options)
    if style.json:
        print(json.dumps(scores))
    else:
        print_scores(scores)


COMMAND = Command(
    "Score units against phone labels.", ("FOUND", "REF"), (PrintFlags, LabelOptions), _run
)
