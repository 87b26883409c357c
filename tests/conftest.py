import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    folder = os.environ.get("CELLGRAPH_DATA")
    if not folder:
        pytest.skip("needs real data: set CELLGRAPH_DATA")
    return Path(folder)
