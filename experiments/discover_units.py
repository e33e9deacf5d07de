"""Discovers units by the Python API, with every setting as a flag, and prints their scores.

python -m experiments.discover_units --recipe thesis --neighbors 31 --out runs/thesis
"""

from absl import app, flags

import jacu
from experiments.corpus_flags import corpus_and_reference
from jacu.cli.display import print_run, shown_progress
from jacu.cli.options import define_flags, from_flags

OUT = flags.DEFINE_string("out", "runs/units", "The folder of the run.")
OVERWRITE = flags.DEFINE_bool("overwrite", False, "Replace an earlier run in that folder.")
define_flags(jacu.Settings, flags.FLAGS)


def main(_: list[str]) -> None:
    corpus, reference = corpus_and_reference()
    settings = from_flags(jacu.Settings, flags.FLAGS)
    with shown_progress() as progress:
        run = jacu.discover(
            corpus,
            OUT.value,
            settings,
            reference=reference,
            overwrite=OVERWRITE.value,
            progress=progress,
        )
    print_run(run)


if __name__ == "__main__":
    app.run(main)
