from .measuring import Acini as Acini
from .measuring import measure_acini as measure_acini
