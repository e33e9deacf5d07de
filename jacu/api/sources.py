"""From what a caller passes to what the pipelines read."""

import os

from jacu.core.corpus import Corpus
from jacu.io.corpus import open_corpus

Location = str | os.PathLike[str]


def as_corpus(corpus: Corpus | Location) -> Corpus:
    return corpus if isinstance(corpus, Corpus) else open_corpus(corpus)
