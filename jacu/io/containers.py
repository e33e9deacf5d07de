"""Audio that libsndfile cannot decode, through PyAV."""

import functools
import io
from pathlib import Path

import numpy as np
import soundfile

from jacu.core.errors import InputError

CONTAINER_SUFFIXES = frozenset([".m4a", ".mp4", ".aac", ".wma", ".amr", ".3gp", ".webm"])


@functools.lru_cache(maxsize=1)
def container_to_wav(path: Path, version: str) -> bytes:
    """The first audio stream as a WAV file. Kept, by `version`, for a recording's next segment."""
    import av

    wav = io.BytesIO()
    try:
        # From a file object and with no protocols, so that a playlist in disguise opens nothing.
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"protocol_whitelist": "none"}) as container,
        ):
            if not container.streams.audio:
                raise InputError(f"{path} has no audio track.")
            stream = container.streams.audio[0]
            codec = stream.codec_context
            to_planes = av.AudioResampler("fltp", codec.layout, codec.sample_rate)
            with soundfile.SoundFile(
                wav, "w", codec.sample_rate, codec.layout.nb_channels, "FLOAT", format="RF64"
            ) as out:
                for frame in container.decode(stream):
                    for planes in to_planes.resample(frame):
                        out.write(np.ascontiguousarray(planes.to_ndarray().T))
    except av.FFmpegError as error:
        raise InputError(f"{path} cannot be read as audio: {error.strerror}.") from error
    return wav.getvalue()
