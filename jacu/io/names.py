"""Utterance names: escaping them, and matching those of two files."""

import collections
import re
import unicodedata
import urllib.parse
from collections.abc import Callable, Collection, Iterable

from jacu.io.audio import SUFFIXES

# Surrogates stand for the bytes of a file name that is not UTF-8.
_UNSAFE = re.compile(r"[\s%\udc80-\udcff]|^[;#]|^-$")
_LEADS_OUT = re.compile(r"(?<![^/])(\.+|/)|/$|[\\:\0]|%(?=2[EF5]|5C|3A|00)")


def _percent_coded(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode(errors="surrogateescape"))


def escape(name: str) -> str:
    """Makes a name one field of a line, reversibly.

    >>> escape("day 1/100%")
    'day%201/100%25'
    """
    return _UNSAFE.sub(lambda unsafe: _percent_coded(unsafe[0]), name)


def relative_file(name: str, suffix: str) -> str:
    """A relative path for an utterance's own file, which no name can lead out of its folder.

    >>> relative_file("day 1/a", ".npy"), relative_file("../../b", ".npy")
    ('day 1/a.npy', '%2E%2E/%2E%2E/b.npy')
    """
    return _LEADS_OUT.sub(lambda unsafe: _percent_coded(unsafe[0]), name) + suffix


def unescape(field: str) -> str:
    return urllib.parse.unquote(field, errors="surrogateescape")


def _plain(name: str) -> str:
    # macOS stores accents in file names apart from their letters.
    name = unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")
    stem, dot, suffix = name.rpartition(".")
    return stem if (dot + suffix).lower() in SUFFIXES | {".npy"} else name


def _unique_by(key: Callable[[str], str], names: Iterable[str]) -> dict[str, str]:
    groups = collections.defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return {shared: group[0] for shared, group in groups.items() if len(group) == 1}


def _is_one_file(first: str, second: str) -> bool:
    shorter, longer = sorted((f"/{_plain(name).lstrip('/')}" for name in (first, second)), key=len)
    return longer.endswith(shorter)


def match_names(ours: Collection[str], theirs: Collection[str]) -> dict[str, str]:
    """Pairs names that are equal but for an audio extension, escapes or, where the bare name is
    unique, leading folders.

    >>> match_names(["a/x", "a/y", "b/y", "z"], ["x", "y", "z.WAV"])
    {'a/x': 'x', 'z': 'z.WAV'}
    """
    matches = {name: name for name in set(ours) & set(theirs)}
    loosenings: list[Callable[[str], str]] = [
        lambda name: _plain(unescape(name)),
        lambda name: "/".join(_plain(name).split("/")[-2:]),
        lambda name: _plain(name).rpartition("/")[2],
    ]
    for step, key in enumerate(loosenings):
        if len(matches) < len(ours):
            others = _unique_by(key, theirs)
            for shared, name in _unique_by(key, ours).items():
                if shared in others and (step == 0 or _is_one_file(name, others[shared])):
                    matches.setdefault(name, others[shared])
    return {name: matches[name] for name in ours if name in matches}
