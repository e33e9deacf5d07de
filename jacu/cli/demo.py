"""`jacu demo`"""

import jacu
from jacu.cli.discover import RunFlags
from jacu.cli.display import print_run, shown_progress
from jacu.cli.options import Command
from jacu.core.config import Settings


def _run(target: RunFlags, settings: Settings) -> None:
    with shown_progress() as progress:
        run = jacu.demo(target.out, settings, overwrite=target.overwrite, progress=progress)
    print_run(run)


COMMAND = Command(
    "Find and score units in five built-in minutes of Russian.", (), (RunFlags, Settings), _run
)
