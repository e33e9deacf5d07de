"""Progress bars on standard error, and tables of results on standard output."""

import contextlib
import warnings
from collections.abc import Iterator, Mapping

import jacu
from jacu.core.config import CorpusOptions
from jacu.core.errors import JacuWarning, listed
from jacu.core.progress import Progress


@contextlib.contextmanager
def shown_progress() -> Iterator[Progress]:
    """Draws a bar for each stage on a terminal, and lists each stage's time at the end."""
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True, highlight=False)
    columns = "{task.description}", rich.progress.BarColumn(), rich.progress.TimeElapsedColumn()
    bars = rich.progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    )
    tasks: dict[str, rich.progress.TaskID] = {}

    def show(stage: str, share: float | None) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=None)
        if share is not None:
            bars.update(tasks[stage], total=1, completed=share)

    progress = Progress(show)
    with bars:
        yield progress
    for stage, seconds in progress.seconds.items():
        console.print(f"{stage:<16}{seconds:7.1f} s")


def opened(path: str, options: CorpusOptions, progress: Progress) -> "jacu.Corpus":
    with progress.stage("checking files"):
        corpus = jacu.open_corpus(path, options)
    if corpus.skipped:
        warnings.warn(
            f"Skipped:{listed(corpus.skipped, len(corpus.skipped))}", JacuWarning, stacklevel=1
        )
    return corpus


def print_scores(scores: Mapping[str, float]) -> None:
    for name, value in scores.items():
        print(f"{name:<24}{value:>10{',' if isinstance(value, int) else '.1f'}}")


def print_run(run: "jacu.Run") -> None:
    print_scores(run.record.get("scores", {}))
    print(f"Found {run.record['units_used']} units. Open {run.path / 'report.html'} to see them.")
