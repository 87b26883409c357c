"""Pictures of aligned embryos and of rejected images. Only those that are shown are ever drawn."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cellgraph.embryos.batch import fields_of
from cellgraph.plots import encode_picture
from cellgraph.report import Picture
from cellgraph.settings.embryos import EmbryoSettings


def pictures_of(rows: pd.DataFrame, most: int, settings: EmbryoSettings) -> list[Picture]:
    """Rows taken evenly. One with an `embryo` number shows that embryo, and any other its whole image."""
    fields = lru_cache(1)(lambda file, scene: list(fields_of(file, scene, settings)))
    pictures = []
    for row in rows.iloc[
        np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)
    ].itertuples():
        own = fields(row.file, row.scene)
        if row.embryo:
            whole = [(field, outline) for field in own for outline, fault in field.objects if not fault]
            field, outline = whole[row.embryo - 1]
            rgb = field.picture(outline)[:: -1 if row.side_turned else 1, :: -1 if row.end_turned else 1]
            name = Path(row.file).name + (f" #{row.embryo}" if len(whole) > 1 else "")
        else:
            rgb, name = own[0].picture(), Path(row.file).name
        pictures.append(
            Picture(f"{row.gene}, stage {row.stage}", encode_picture(rgb), f"{name}: {_remark(row)}")
        )
    return pictures


def _remark(row: Any) -> str:
    if not row.embryo or row.use == "no":
        return row.reason
    doubt = f"; {row.doubtful} doubtful" if row.doubtful else ""
    return f"head {row.head}, dorsal {row.dorsal}{doubt}"
