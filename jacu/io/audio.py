"""Audio files as mono waveforms."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

from jacu.core.errors import InputError

SUFFIXES = frozenset(
    [".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".sph", ".aif", ".aiff", ".au", ".caf", ".w64"]
)
# Listed so that such a recording is refused by name and never passed over.
UNSUPPORTED_SUFFIXES = frozenset([".m4a", ".aac", ".wma", ".amr", ".3gp", ".webm", ".mp4"])
_BLOCK_SAMPLES = 2**20


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    if path.suffix.lower() in UNSUPPORTED_SUFFIXES:
        raise InputError(f"{path}: {path.suffix} files cannot be decoded; convert it to WAV or FLAC.")
    try:
        with soundfile.SoundFile(bytes(path)) as file:
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} cannot be read as audio: {error.error_string}") from error


def audio_header(path: Path) -> tuple[int, float]:
    """The sample rate, and the length in seconds."""
    with _opened(path) as file:
        return file.samplerate, file.frames / file.samplerate


def resample(samples: np.ndarray, rate: float, new_rate: float) -> np.ndarray:
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def read_audio(path: Path, sample_rate: int) -> np.ndarray:
    """Float32 samples `[n]` at `sample_rate`, with the channels averaged."""
    with _opened(path) as file:
        blocks = [np.zeros(0, np.float32)]
        average = np.full(file.channels, 1 / file.channels, np.float32)
        # To the end of the data, which may come before the end that the header claims.
        while len(block := file.read(_BLOCK_SAMPLES, "float32", always_2d=True)):
            blocks.append(block[:, 0] if file.channels == 1 else block @ average)
        return resample(np.concatenate(blocks), file.samplerate, sample_rate)
