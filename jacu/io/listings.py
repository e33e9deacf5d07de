"""What a folder or a fairseq manifest says its utterances are."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath

import numpy as np

from jacu.core.config import CorpusOptions
from jacu.core.corpus import Utterance
from jacu.core.errors import InputError
from jacu.io.arrays import map_npy, open_npy
from jacu.io.audio import SUFFIXES, open_audio
from jacu.io.files import read_lines, visible_files

SHARD_ROW = re.compile(r"/\d{7}$")

# Each opens one utterance, so that a bad one does not hide the next.
Listing = Iterable[Callable[[], Utterance]]


def name_of(path: PurePath, root: PurePath) -> str:
    return path.relative_to(root).with_suffix("").as_posix()


def _list_shard(name: str, path: Path, frame_rate: float) -> Listing:
    """fairseq dumps utterances end to end in one `.npy`, with their lengths in a `.len`."""
    table = path.with_suffix(".len")
    lines = [line for _, line in read_lines(table)]
    ends = np.cumsum([0, *(int(line) for line in lines if line.isdecimal())]).tolist()
    if len(ends) != len(lines) + 1 or ends[-1] != len(map_npy(path)):
        raise InputError(f"{table} must give one length a line, adding up to the frames of {path}.")
    for row in range(len(lines)):
        rows = slice(ends[row], ends[row + 1])
        yield functools.partial(open_npy, f"{name}/{row:07}", path, frame_rate, rows)


def _list_files(files: Iterable[tuple[str, Path]], options: CorpusOptions) -> Listing:
    for name, path in files:
        if options.frame_rate is None:
            yield functools.partial(open_audio, name, path, channel=options.channel)
        elif path.with_suffix(".len").is_file():
            yield from _list_shard(name, path, options.frame_rate)
        else:
            yield functools.partial(open_npy, name, path, options.frame_rate)


def _shard_order(path: Path) -> tuple[int, str]:
    # train_2_16.npy comes before train_10_16.npy.
    return len(path.name) if path.with_suffix(".len").is_file() else 0, path.as_posix()


def list_folder(path: Path, options: CorpusOptions) -> Listing:
    """The audio in a folder or, given a frame rate, its `.npy` files; or one such file."""
    files = list(visible_files(path)) if path.is_dir() else [path]
    arrays = [file for file in files if file.suffix.lower() == ".npy"]
    recordings = [file for file in files if file.suffix.lower() in SUFFIXES]
    if options.frame_rate is not None and not arrays:
        raise InputError(f"--frame_rate is for features, and {path} holds no .npy file.")
    if options.frame_rate is None and arrays and not recordings:
        raise InputError(f"{path} holds .npy features; give their frames a second as --frame_rate.")
    if path.is_dir() and not (arrays or recordings):
        raise InputError(f"{path} holds no audio files, no .npy features and no wav.scp.")
    chosen = recordings or files if options.frame_rate is None else sorted(arrays, key=_shard_order)
    root = path if path.is_dir() else path.parent
    return _list_files(((name_of(file, root), file) for file in chosen), options)


def read_manifest(path: Path) -> tuple[Path, list[tuple[str, Path]]]:
    """The root on a manifest's first line, then the name and the file on each line after it."""
    lines = read_lines(path)
    first = next(lines, (0, ""))[1]
    root = Path(first) if Path(first).is_dir() else path.parent / first

    def rows() -> Iterator[tuple[str, Path]]:
        for number, line in lines:
            file, _, length = line.rpartition("\t")
            if not (Path(file).name and length.strip().isdecimal()):
                raise InputError(
                    f"{path}, line {number}, needs a path, a tab and a number of samples, as in a "
                    f"fairseq manifest. It reads {line[:80]!r}."
                )
            yield Path(file.strip()).with_suffix("").as_posix(), root / file.strip()

    if "\t" in first:
        raise InputError(
            f"The first line of {path} must be the audio's folder, as in a fairseq manifest."
        )
    return root, list(rows())


def list_manifest(path: Path, options: CorpusOptions) -> tuple[Path, Listing]:
    root, files = read_manifest(path)
    if not root.is_dir():
        raise InputError(f"{path} names the folder {root}, which does not exist.")
    return root, _list_files(files, options)
