from .neighbours import SLACK as SLACK
from .neighbours import NeighbourGrid as NeighbourGrid
