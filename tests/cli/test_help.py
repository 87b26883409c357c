import subprocess
import sys

import pytest

from cellgraph.cli import COMMANDS, main


@pytest.mark.parametrize("command", [name for group in COMMANDS.values() for name in group])
def test_each_commands_help_has_an_example(command, capsys):
    assert main([command, "--help"]) == 0
    assert f"cellgraph {command}" in capsys.readouterr().out.split("Example", 1)[1]


def test_help_imports_no_heavy_library():
    script = "import sys; from cellgraph.cli import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "numba", "matplotlib"} & set(loaded.split())


def test_the_options_of_run_stand_under_their_stages(capsys):
    main(["run", "--help"])
    page = capsys.readouterr().out
    assert page.index("Linking cells") < page.index("--gland-rule ") < page.index("Samples and outcome")
