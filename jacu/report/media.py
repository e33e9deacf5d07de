"""Pictures, curves and sounds in forms that can stand inside a page."""

import base64
import io

import numpy as np
import soundfile
from PIL import Image

_PAPER, _MIDDLE, _INK = (255, 255, 255), (80, 140, 190), (10, 25, 60)


def _data_url(kind: str, buffer: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def picture(shares: np.ndarray) -> str:
    """One pixel for each of `shares[rows, columns]`, from white at 0 to dark blue at 1."""
    image = Image.fromarray((255 * shares.clip(0, 1)).astype(np.uint8))
    palette = np.concatenate([np.linspace(_PAPER, _MIDDLE, 128), np.linspace(_MIDDLE, _INK, 128)])
    image.putpalette(palette.astype(np.uint8).tobytes())
    image.save(buffer := io.BytesIO(), "png", compress_level=3)
    return _data_url("image/png", buffer)


def sound(samples: np.ndarray, rate: int) -> str:
    """A WAV file, faded at both ends so that it does not click."""
    edge = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    faded = samples * np.minimum(edge / (0.004 * rate), 1)
    soundfile.write(buffer := io.BytesIO(), faded, rate, "PCM_16", format="WAV")
    return _data_url("audio/wav", buffer)


def curve(values: np.ndarray, low: float, high: float) -> str:
    """The points of an SVG polyline in a square of 100."""
    heights = 100 * (high - values) / max(high - low, 1e-12)
    return " ".join(
        f"{x:.1f},{y:.1f}" for x, y in zip(np.linspace(0, 100, len(values)), heights, strict=True)
    )
