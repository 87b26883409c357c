"""`cellgraph init`."""

from pathlib import Path

import cellgraph


def init(folder: Path, /) -> int:
    """Draft a sample sheet and a commented settings file for a folder.

    Example: cellgraph init my-images

    Parameters
    ----------
    folder
        Folder of images or cell tables, which may have a subfolder per label.
    """
    sheet, settings = cellgraph.draft_study(folder)
    print(f"Fill in the labels and patients in {sheet}. Then run:")
    print(f'cellgraph run "{sheet}" --config "{settings}" -o results')
    return 0
