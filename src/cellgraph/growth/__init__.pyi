from .fitting import RateFit as RateFit
from .fitting import fit_growth as fit_growth
from .gland import Gland as Gland
from .gland import as_gland as as_gland
from .history import Growth as Growth
from .history import simulate_growth as simulate_growth
from .workflow import GrowthStudy as GrowthStudy
from .workflow import grow as grow
