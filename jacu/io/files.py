"""Reading text, and writing files so that they are whole or absent."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from jacu.core.errors import InputError


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a UTF-8 file, stripped, without the empty ones."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip():
            yield number, line


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} already exists. Choose another --out, or pass --overwrite.")


@contextlib.contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of `path` only if the block succeeds."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file, so it cannot be replaced.")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
