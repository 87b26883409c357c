from .radius import choose_radius as choose_radius
from .radius import radius_graph as radius_graph
