"""The `cellgraph` command. Each subcommand is a module that is imported only when it is called."""

import atexit
import gc
import io
import logging
import sys
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Group, Parameter, ValidationError

import cellgraph
from cellgraph.cli.help import StageFormatter
from cellgraph.core.errors import InputError

BAD_CALL = 2
INTERRUPTED = 130

COMMANDS = {
    "Whole studies": {
        "run": "From images or cell tables to a validated answer and a report.",
        "demo": "Simulate a small study and run it.",
        "init": "Draft a sample sheet and a settings file for a folder.",
        "predict": "Apply a saved model to new samples.",
    },
    "One step at a time": {
        "info": "Show what is understood of a file.",
        "stitch": "Join overlapping tiles into a mosaic.",
        "segment": "Find the nuclei in images.",
        "graph": "Link cells into a graph.",
        "features": "Measure the graphs of cell tables.",
        "classify": "Test how well features predict an outcome.",
        "compare": "Test each feature for a difference between groups.",
        "correlate": "Show how features move together in each group.",
        "tensor": "Factorise features over samples, times or compartments.",
    },
    "Other applications": {
        "acini": "Measure and grade 3D acini.",
        "embryos": "Build gene networks from in situ images of embryos.",
        "grow": "Simulate a gland's growth and clefts.",
    },
}


def build_app(called: str | None) -> App:
    app = App(
        name="cellgraph",
        help="Measure how tissue is organised, and how that differs between groups. A research tool.",
        version=cellgraph.__version__,
        default_parameter=Parameter(negative=(), show_default=_shown_default),
        help_formatter=StageFormatter(),
    )
    groups = {name: Group(name, sort_key=place) for place, name in enumerate(COMMANDS)}
    for group, commands in COMMANDS.items():
        for place, (name, summary) in enumerate(commands.items()):
            # A summary saves importing the command, but would replace its own help and example.
            about: dict[str, Any] = {} if name == called else {"help": summary}
            app.command(f"cellgraph.cli.{name}:{name}", group=groups[group], sort_key=place, **about)
    return app


def _message(error: Exception) -> str:
    if isinstance(error, ValidationError) and error.__cause__ and hasattr(error.__cause__, "errors"):
        from cellgraph.settings.base import first_fault

        return first_fault(error.__cause__)
    return str(error)


def _shown_default(value: object) -> str | None:
    if isinstance(value, tuple):
        return ",".join(map(str, value)) or None
    return None if value is None or value is False else str(value)


class _Once(logging.Filter):
    """Several analyses of one study may each have the same thing to say."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return new


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 1 when some samples failed, or 2 when the call itself was bad."""
    # Otherwise Python takes a quarter of a second to collect the libraries' objects just before it ends.
    atexit.register(gc.freeze)
    # A log file on Windows, for one, has no place for the α of a label such as TNFα.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    log = logging.getLogger("cellgraph")
    handler = logging.StreamHandler(sys.stderr)
    handler.addFilter(_Once())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        app = build_app(next(iter(arguments), None))
        return app(arguments, exit_on_error=False, print_error=False, result_action="return_value") or 0
    except (CycloptsError, InputError) as error:
        log.error("Error: %s", _message(error))
    except OSError as error:
        log.error(
            "Error: %s. Check the path, its permissions and the free disk space, then run again.", error
        )
    except MemoryError:
        log.error("Error: out of memory. Give fewer --jobs, or a smaller part of the input, and run again.")
    except RuntimeError as error:
        if "cannot cache function" not in str(error):
            raise
        log.error(
            "Error: compiled code cannot be stored. Set NUMBA_CACHE_DIR to a folder that you may write to."
        )
    except KeyboardInterrupt:
        log.error("Interrupted. Run the same command again to go on.")
        return INTERRUPTED
    finally:
        log.removeHandler(handler)
    return BAD_CALL
