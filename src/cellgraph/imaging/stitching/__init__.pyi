from .mosaic import Mosaic as Mosaic
from .mosaic import stitch_tiles as stitch_tiles
