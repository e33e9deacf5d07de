import subprocess
import sys

import pytest


def python(code):
    return subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, text=True
    ).stdout


def test_help_loads_no_array_library_and_shows_only_our_flags():
    printed = python(
        "import sys; from jacu.cli.main import main; main(['discover', '--help']); "
        "assert not {'jax', 'numpy'} & set(sys.modules)"
    )
    assert "--units" in printed
    assert "logtostderr" not in printed


def test_importing_sets_no_jax_option_and_loads_no_heavy_library():
    printed = python(
        "import sys, jax; before = dict(jax.config.values); import jacu; "
        "[getattr(jacu, name) for name in jacu.__all__]; "
        "print([name for name, value in before.items() if jax.config.values[name] != value], "
        "{'matplotlib', 'torch', 'sklearn'} & set(sys.modules))"
    )
    assert printed == "[] set()\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn", "not one of the commands"),
        ("discover here", "--out is required"),
        ("discover --out x", "takes CORPUS"),
        ("discover here --out x --unit 5", "Did you mean: units"),
        ("discover here --out x --units 1", "from 2 to 2,000"),
        ("discover here --out x --segment_penalty nan", "from -10 to 100"),
        ("discover here --out x --recipe best", "default|thesis"),
        ("discover nowhere --out x", "nowhere does not exist"),
        ("evaluate nothing.ctm b.ctm", "nothing.ctm does not exist"),
    ],
)
def test_a_mistake_gets_one_line(line, message, refusal):
    (printed,) = refusal(*line.split()).splitlines()
    assert message in printed
