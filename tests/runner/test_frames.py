import numpy as np
import pandas as pd
import pytest

from cellgraph.runner import load_frame, save_frame

FRAME = pd.DataFrame(
    {
        "sample": ["007", None],
        "x": [0.1, np.nan],
        "cell_type": pd.Categorical(["T", "B"]),
        "count": [1, 2],
        "µm": [1e300, -0.0],
    }
)


@pytest.mark.parametrize("frame", [FRAME, FRAME[["x"]], FRAME[["count"]], FRAME[["x", "count"]][:0]])
def test_a_table_comes_back_unchanged(frame, tmp_path):
    save_frame(frame, tmp_path / "table")
    pd.testing.assert_frame_equal(load_frame(tmp_path / "table"), frame, check_exact=True)
