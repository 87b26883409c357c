from .acini import AciniField as AciniField
from .acini import simulate_acini as simulate_acini
from .embryos import PlacedEmbryo as PlacedEmbryo
from .embryos import render_embryos as render_embryos
from .glands import Gland as Gland
from .glands import simulate_gland as simulate_gland
from .tiles import Tile as Tile
from .tiles import cut_tiles as cut_tiles
