"""The errors that jacu reports to its users."""

from collections.abc import Iterable


class JacuError(Exception):
    """A failure whose message names the cause; the command line prints it without a traceback."""


class InputError(JacuError, ValueError):
    """The data or the settings cannot be used."""


class ConvergenceError(JacuError):
    """A solver ran out of steps before its result could be trusted."""


class JacuWarning(UserWarning):
    """The job goes on, but its result deserves a second look."""


def listed(items: Iterable[str], most: int = 20) -> str:
    """One item a line, for a message."""
    lines = list(items)
    rest = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    return "".join(f"\n  {line}" for line in lines[:most] + rest)
