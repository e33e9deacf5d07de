"""The `jacu` command: finds a command, parses its flags, and turns failures into one message."""

import gc
import os
import sys
import textwrap
import warnings
from collections.abc import Sequence
from typing import NoReturn

from absl import flags

from jacu.cli import demo, discover, evaluate, transcribe
from jacu.cli.options import Command, define_flags, from_flags
from jacu.core.errors import JacuError, JacuWarning

COMMANDS = {
    "demo": demo.COMMAND,
    "discover": discover.COMMAND,
    "transcribe": transcribe.COMMAND,
    "evaluate": evaluate.COMMAND,
}
_HELP = {"--help", "-h", "-help", "--helpfull", "--helpshort"}


def _overview() -> str:
    rows = "".join(f"\n  {name:<12}{command.summary}" for name, command in COMMANDS.items())
    return (
        f"jacu finds phone-like units in speech.\n{rows}\n\n`jacu COMMAND --help` lists its flags."
    )


def _usage(name: str, command: Command, values: flags.FlagValues) -> str:
    out = ["--out PATH"] if "out" in values else []
    lines = [" ".join(["jacu", name, *command.arguments, *out, "[flags]"]), "", command.summary, ""]
    for flag in map(values.__getitem__, values):
        default = "" if flag.default is None or flag.boolean else f" (default: {flag.default})"
        lines += [
            f"  --{flag.name}",
            textwrap.fill(
                flag.help + default, 88, initial_indent=" " * 6, subsequent_indent=" " * 6
            ),
        ]
    return "\n".join(lines)


def _dispatch(words: Sequence[str]) -> None:
    if not words or words[0] in _HELP | {"help"}:
        print(_overview())
        return
    if words[0] == "--version":
        import importlib.metadata

        print(importlib.metadata.version("jacu"))
        return
    if words[0] not in COMMANDS:
        raise flags.Error(f"{words[0]!r} is not one of the commands {', '.join(COMMANDS)}")
    command, values = COMMANDS[words[0]], flags.FlagValues()
    for config in command.configs:
        define_flags(config, values)
    if _HELP & set(words):
        print(_usage(words[0], command, values))
        return
    arguments = values(words)[1:]
    if len(arguments) != len(command.arguments):
        wanted = " and ".join(command.arguments) or "flags only"
        raise flags.Error(f"{words[0]} takes {wanted}, and was given {arguments}")
    command.run(*arguments, *(from_flags(config, values) for config in command.configs))


def main(words: Sequence[str]) -> int:
    """Runs a command line, and returns its exit status."""
    status, message = 0, ""
    with warnings.catch_warnings():
        warnings.simplefilter("always", JacuWarning)
        warnings.showwarning = lambda message, *_, **__: print(
            f"Warning: {message}", file=sys.stderr
        )
        try:
            _dispatch(words)
        except flags.Error as error:
            status, message = 2, f"{str(error).rstrip('.')}. See --help."
        except (JacuError, OSError) as error:
            status, message = 1, str(error)
        except MemoryError:
            status, message = 1, "Out of memory."
        except KeyboardInterrupt:
            status, message = 130, "Interrupted."
    if status:
        print(f"jacu: {message}", file=sys.stderr)
    return status


def run() -> NoReturn:
    # NumPy's idle threads spin on the cores that JAX needs, and its products here are small.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # XLA leaves the upper half of AVX-512 registers unused unless asked.
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_prefer_vector_width=512")
    # Importing and tracing make many objects and little garbage.
    gc.set_threshold(100_000)
    status = main(sys.argv[1:])
    # Spares the interpreter a last search through them all.
    gc.freeze()
    sys.exit(status)
