"""The memory at hand."""

from pathlib import Path

import psutil

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_bytes() -> int:
    """What is free, with what this process holds already, within a container's limit."""
    free = int(psutil.virtual_memory().available + psutil.Process().memory_info().rss)
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.is_file() else ""
    return min(free, int(limit)) if limit.isdecimal() else free
