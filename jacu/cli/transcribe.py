"""`jacu transcribe`"""

import dataclasses

import jacu
from jacu.cli.display import opened, shown_progress
from jacu.cli.options import Command
from jacu.core.config import CorpusOptions, OutputOptions, setting


@dataclasses.dataclass(frozen=True)
class TargetFlags:
    out: str = setting(dataclasses.MISSING, "The file or folder to write.")


def _run(
    run: str, corpus: str, target: TargetFlags, output: OutputOptions, options: CorpusOptions
) -> None:
    with shown_progress() as progress:
        jacu.write_units(
            run, opened(corpus, options, progress), target.out, output, progress=progress
        )


COMMAND = Command(
    "Give new speech the units of a run's model.",
    ("RUN", "CORPUS"),
    (TargetFlags, OutputOptions, CorpusOptions),
    _run,
)
