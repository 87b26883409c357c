from .commands import feature_table as feature_table
from .commands import link_table as link_table
from .commands import segment as segment
from .mosaic import stitch as stitch
