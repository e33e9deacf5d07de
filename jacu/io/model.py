"""Saved unit models: one safetensors file, with its settings as JSON in the header."""

import dataclasses
import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from jacu.core.config import Encoder
from jacu.core.errors import InputError
from jacu.features.normalization import Normalization
from jacu.io.files import stamp, written_whole
from jacu.sequence.transitions import Transitions
from jacu.units.analysis import Analysis
from jacu.units.frontend import Frontend
from jacu.units.model import UnitModel

FORMAT_VERSION = 1
MODEL_FILE = "model.safetensors"
_KIND = "jacu units"
_NUMBERS = ("acoustic_scale", "boundary_weight", "typical_change", "segment_penalty", "treble")


def _checksum(settings: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(settings.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {list(array.shape)}".encode() + array.tobytes())
    return digest.hexdigest()


def model_path(path: str | os.PathLike[str]) -> Path:
    """A model is named by its file, or by the folder that holds it."""
    path = Path(path)
    return path if path.suffix == ".safetensors" or path.is_file() else path / MODEL_FILE


def save_model(model: UnitModel, path: str | os.PathLike[str]) -> None:
    """Writes a `.safetensors` file, or one in the folder `path`, whole or not at all."""
    frontend = model.frontend
    named = {
        **frontend.normalization._asdict(),
        **model.transitions._asdict(),
        "filler": frontend.filler,
        "projection": frontend.projection,
        "coefficients": model.coefficients,
        "chain_units": model.chain_units.astype(np.int32),
    }
    arrays = {name: np.ascontiguousarray(a) for name, a in named.items() if a is not None}
    settings = json.dumps(
        {
            "analysis": dataclasses.asdict(frontend.analysis),
            "adapts_to_files": frontend.adapts_to_files,
            "encoder": model.encoder and dataclasses.asdict(model.encoder),
            **{name: getattr(model, name) for name in _NUMBERS},
        }
    )
    header = {
        "kind": _KIND,
        "format_version": str(FORMAT_VERSION),
        "settings": settings,
        "sha256": _checksum(settings, arrays),
    }
    with written_whole(model_path(path)) as scratch:
        scratch.write_bytes(safetensors.numpy.save(arrays, header))


def _read(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    stamp(path)
    try:
        with safetensors.safe_open(path, "np") as file:
            header = file.metadata() or {}
            if header.get("kind") != _KIND:
                raise InputError(f"{path} is not a jacu model.")
            version = header.get("format_version", "")
            if version.isdecimal() and int(version) > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}, newer than this jacu's "
                    f"{FORMAT_VERSION}; upgrade jacu."
                )
            arrays = file.get_tensors()
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is damaged, or is not a jacu model: {error}") from error
    settings = header.get("settings", "")
    if version != str(FORMAT_VERSION) or header.get("sha256") != _checksum(settings, arrays):
        raise InputError(f"{path} is damaged: its content does not match its checksum.")
    return json.loads(settings), arrays


def load_model(path: str | os.PathLike[str]) -> UnitModel:
    """Opens a model's file, or the run that holds it."""
    settings, arrays = _read(model_path(path))
    frontend = Frontend(
        Analysis(**settings["analysis"]),
        Normalization(arrays["mean"], arrays["variance"]),
        settings["adapts_to_files"],
        arrays.get("projection"),
        arrays["filler"],
    )
    stored: list[Any] = [arrays[name] for name in Transitions._fields]
    return UnitModel(
        frontend,
        arrays["coefficients"],
        Transitions(*stored),
        arrays["chain_units"],
        encoder=settings["encoder"] and Encoder(**settings["encoder"]),
        **{name: settings[name] for name in _NUMBERS},
    )
