"""Utterance names: escaping them, and matching those of two files."""

import collections
import re
import unicodedata
import urllib.parse
from collections.abc import Collection

# Surrogates stand for the bytes of a file name that is not UTF-8.
_UNSAFE = re.compile(r"[\s%\udc80-\udcff]|^[;#]")


def escape(name: str) -> str:
    """Makes a name one field of a line, reversibly.

    >>> escape("day 1/100%")
    'day%201/100%25'
    """
    return _UNSAFE.sub(lambda unsafe: urllib.parse.quote(unsafe[0], errors="surrogateescape"), name)


def unescape(field: str) -> str:
    return urllib.parse.unquote(field, errors="surrogateescape")


def _by_bare_name(names: Collection[str]) -> dict[str, str]:
    groups = collections.defaultdict(list)
    for name in names:
        groups[_composed(name).rpartition("/")[2]].append(name)
    return {bare: group[0] for bare, group in groups.items() if len(group) == 1}


def _composed(name: str) -> str:
    # macOS stores accents in file names apart from their letters.
    return unicodedata.normalize("NFC", name)


def match_names(ours: Collection[str], theirs: Collection[str]) -> dict[str, str]:
    """Pairs equal names, and a name in a folder with the bare name where that is unique.

    >>> match_names(["a/x", "a/y", "b/y"], ["x", "y"])
    {'a/x': 'x'}
    """
    whole = {_composed(name): name for name in theirs}
    matches = {name: whole[_composed(name)] for name in ours if _composed(name) in whole}
    their_bare = _by_bare_name(theirs)
    for bare, name in _by_bare_name(ours).items():
        other = their_bare.get(bare)
        if other is not None and not ("/" in name and "/" in other):
            matches.setdefault(name, other)
    return {name: matches[name] for name in ours if name in matches}
