"""Progress events, and the time that each stage took."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator


@dataclasses.dataclass
class Progress:
    """Times stages, and tells `listener` the stage and the share of it done (None if unknown)."""

    listener: Callable[[str, float | None], None] = lambda stage, share: None
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)

    @contextlib.contextmanager
    def stage(self, name: str) -> Iterator[Callable[[float], None]]:
        """Runs a stage, yielding a function that reports the share done so far."""
        start = time.perf_counter()
        self.listener(name, None)
        yield lambda share: self.listener(name, share)
        self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - start
        self.listener(name, 1.0)
