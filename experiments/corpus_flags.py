"""The flags that name a labelled corpus, which is the built-in one unless they are given."""

from pathlib import Path

from absl import flags

from jacu.api.discovery import DEMO_AUDIO, DEMO_PHONES

CORPUS = flags.DEFINE_string("corpus", None, "A folder of audio; by default, the demo's.")
REFERENCE = flags.DEFINE_string("reference", None, "Its phone labels.")
flags.register_multi_flags_validator(
    [CORPUS, REFERENCE], lambda given: all(given.values()) or not any(given.values()), "Give both."
)


def corpus_and_reference() -> tuple[Path, Path]:
    return Path(CORPUS.value or DEMO_AUDIO), Path(REFERENCE.value or DEMO_PHONES)
