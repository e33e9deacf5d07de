"""Prepares Debian's festvox-ru as a corpus: OUT/audio, OUT/phones.ctm and OUT/copyright.

python -m experiments.prepare_russian --out data/russian
"""

import hashlib
import io
import tarfile
import urllib.request
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np
import soundfile
from absl import app, flags

from jacu.core.segments import Segments
from jacu.io.ctm import write_ctm

URL = "https://deb.debian.org/debian/pool/main/f/festvox-ru/festvox-ru_0.5+dfsg-6_all.deb"
SHA256 = "21ef3f0f2978ecf2e2eddb367cb0ff4a72572196d28dc69feb84f4177af5e6c4"
DEMO_SECONDS = 300

OUT = flags.DEFINE_string("out", None, "The folder to fill.", required=True)
PACKAGE = flags.DEFINE_string("package", None, "The .deb file, if you have it (179 MB).")
EXCERPT = flags.DEFINE_bool("excerpt", False, "Write only the five minutes that jacu ships.")


def packaged_files(package: bytes) -> Iterator[tuple[PurePosixPath, bytes]]:
    # A .deb is an ar archive: 8 bytes, then members of even length behind headers of 60.
    archive = io.BytesIO(package[8:])
    while not (header := archive.read(60)).startswith(b"data.tar"):
        archive.seek((int(header[48:58]) + 1) // 2 * 2, io.SEEK_CUR)
    with tarfile.open(fileobj=archive, mode="r|*") as tar:
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                yield PurePosixPath(member.name), file.read()


def phones_of(lab: bytes) -> Segments:
    """Each line after the `#` gives a phone's end, a colour and the phone."""
    rows = np.array(lab.decode().partition("#")[2].split()).reshape(-1, 3)
    ends = rows[:, 0].astype(float)
    return Segments(np.append(0, ends[:-1]), ends, rows[:, 2])


def main(_: list[str]) -> None:
    with Path(PACKAGE.value).open("rb") if PACKAGE.value else urllib.request.urlopen(URL) as file:
        package = file.read()
    if hashlib.sha256(package).hexdigest() != SHA256:
        raise SystemExit(f"This is not the package at {URL}.")
    files = {path.name: content for path, content in packaged_files(package)}

    out = Path(OUT.value)
    (out / "audio").mkdir(parents=True, exist_ok=True)
    phones, seconds = {}, 0.0
    for name in sorted(n.removesuffix(".wav") for n in files if n.endswith(".wav")):
        phones[name], recording = phones_of(files[f"{name}.lab"]), files[f"{name}.wav"]
        if not EXCERPT.value:
            (out / "audio" / f"{name}.wav").write_bytes(recording)
            continue
        samples, rate = soundfile.read(io.BytesIO(recording))
        soundfile.write(out / "audio" / f"{name}.ogg", samples, rate, compression_level=0.3)
        if (seconds := seconds + len(samples) / rate) >= DEMO_SECONDS:
            break
    write_ctm(out / "phones.ctm", phones.items())
    (out / "copyright").write_bytes(files["copyright"])


if __name__ == "__main__":
    app.run(main)
