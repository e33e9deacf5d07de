"""Opens a corpus of any kind, and checks all of it before the long work starts."""

import collections
import functools
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from jacu.core.config import CorpusOptions
from jacu.core.corpus import Corpus, Utterance
from jacu.core.errors import InputError, listed
from jacu.io.arrays import open_array
from jacu.io.kaldi import is_kaldi_folder, list_kaldi
from jacu.io.listings import Listing, list_folder, list_manifest
from jacu.io.tables import read_speakers, with_speakers

MAX_UTTERANCE_HOURS = 12
MAX_FEATURE_WIDTH = 8192
LOWEST_SAMPLE_RATE = 4000
_CHECKED_SECONDS = 600


def _checked(opener: Callable[[], Utterance], *, decode: bool) -> Utterance:
    utterance = opener()
    source, hours = utterance.source, utterance.seconds / 3600
    if hours > MAX_UTTERANCE_HOURS:
        raise InputError(
            f"{source} lasts {hours:.1f} h, past the limit of {MAX_UTTERANCE_HOURS} h; cut it up."
        )
    if utterance.width is None and utterance.rate < LOWEST_SAMPLE_RATE:
        raise InputError(f"{source} is sampled at {utterance.rate} Hz, too low to hold speech.")
    if (utterance.width or 0) > MAX_FEATURE_WIDTH:
        raise InputError(
            f"{source} has {utterance.width:,} columns, past the limit of {MAX_FEATURE_WIDTH:,}. "
            "Features must be [frames, dims]."
        )
    if decode or utterance.may_hold_nan:
        for start in np.arange(0, utterance.seconds, _CHECKED_SECONDS):
            utterance.read(utterance.rate, start, start + _CHECKED_SECONDS)
    return utterance


def _assembled(listing: Listing, root: Path | None, skip_bad_files: bool) -> Corpus:
    named: dict[str, Utterance] = {}
    faults = []
    for opener in listing:
        try:
            # A run that is to skip bad files must not meet one halfway.
            utterance = _checked(opener, decode=skip_bad_files)
        except (InputError, OSError) as error:
            faults.append(str(error))
            continue
        if (first := named.setdefault(utterance.name, utterance)) is not utterance:
            raise InputError(f"{first.source} and {utterance.source} share the id {first.name}.")

    widths = collections.Counter(utterance.width for utterance in named.values())
    width = max(widths, key=widths.__getitem__, default=None)
    faults += [
        f"{utterance.source} has {utterance.width} columns where others have {width}; features "
        "must be [frames, dims]."
        for utterance in named.values()
        if utterance.width != width
    ]
    utterances = [utterance for utterance in named.values() if utterance.width == width]
    if faults and not (skip_bad_files and utterances):
        faults = list(dict.fromkeys(faults))
        advice = "\nPass --skip_bad_files to go on without them." if utterances else ""
        raise InputError(f"These files cannot be used:{listed(faults, 200)}{advice}")
    if not utterances:
        raise InputError("The corpus holds no utterances.")
    return Corpus(utterances, str(root.resolve()) if root else None, faults)


def open_corpus(path: str | os.PathLike[str], options: CorpusOptions = CorpusOptions()) -> Corpus:
    """A folder of audio or `.npy` files, one file, a Kaldi data directory or a fairseq manifest."""
    path = Path(path)
    root: Path | None
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.name in ("wav.scp", "feats.scp"):
        path = path.parent
    if is_kaldi_folder(path):
        root, listing = None, list_kaldi(path, options)
    elif path.is_file() and path.suffix.lower() == ".tsv":
        root, listing = list_manifest(path, options)
    else:
        root, listing = path if path.is_dir() else path.parent, list_folder(path, options)

    table = Path(options.speakers) if options.speakers else path / "utt2spk"
    speakers = read_speakers(table) if options.speakers or table.is_file() else None
    corpus = _assembled(listing, root, options.skip_bad_files)
    return corpus if speakers is None else with_speakers(corpus, speakers, str(table))


def corpus_of_arrays(
    arrays: Mapping[str, np.ndarray],
    *,
    sample_rate: int | None = None,
    frame_rate: float | None = None,
    speakers: Mapping[str, str] | None = None,
) -> Corpus:
    """Waveforms `[samples]` at `sample_rate`, or features `[frames, dims]` at `frame_rate`."""
    rate = sample_rate or CorpusOptions(frame_rate=frame_rate).frame_rate
    if rate is None or (sample_rate and frame_rate):
        raise InputError("Give either sample_rate, for waveforms, or frame_rate, for features.")
    listing = [
        functools.partial(open_array, name, array, rate, is_waveform=frame_rate is None)
        for name, array in arrays.items()
    ]
    corpus = _assembled(listing, None, skip_bad_files=False)
    return corpus if speakers is None else with_speakers(corpus, speakers, "The speaker list")
