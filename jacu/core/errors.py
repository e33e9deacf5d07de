"""The errors that jacu reports to its users."""


class JacuError(Exception):
    """A failure whose message names the cause; the command line prints it without a traceback."""


class InputError(JacuError, ValueError):
    """The data or the settings cannot be used."""


class ConvergenceError(JacuError):
    """A solver ran out of steps before its result could be trusted."""
