import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cellgraph.cli.options import FLAT, Config, keywords
from cellgraph.settings.reading import ReadSettings

MOST_ITEMS_SHOWN = 12
ABSENT = {"pixel_size": "not in the file; give --pixel-size", "unit": "not in the file; give --pixel-size"}


def info(
    file: Path,
    /,
    *,
    as_json: Annotated[bool, Parameter(name="--json", help="Print everything as JSON.")] = False,
    settings: Annotated[ReadSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Show what is understood of an image, a cell table or a sample sheet.

    Example: cellgraph info detections.tsv --columns cell_type=Class
    """
    from cellgraph.pipeline.info import info as describe

    facts = describe(file, **keywords(settings, config))
    if as_json:
        print(json.dumps(facts, indent=1))
    else:
        for name, value in facts.items():
            if value or name in ("cells", *ABSENT):
                print(f"{name.replace('_', ' '):<14}{ABSENT[name] if value is None else _shown(name, value)}")
    return 1 if facts.get("failures") else 0


def _shown(name: str, value: object) -> str:
    if isinstance(value, dict):
        entry = "{} {:.5g} µm" if name == "pixel_size" else "{}: {}"
        value = [entry.format(*item) for item in value.items()]
    if not isinstance(value, list):
        return f"{value:,}" if isinstance(value, int) else str(value)
    more = f" and {len(value) - MOST_ITEMS_SHOWN:,} more" if len(value) > MOST_ITEMS_SHOWN else ""
    return (" × " if name == "shape" else ", ").join(map(str, value[:MOST_ITEMS_SHOWN])) + more
