from .measuring import Acini as Acini
from .measuring import measure_acini as measure_acini
from .workflow import AciniStudy as AciniStudy
from .workflow import grade_acini as grade_acini
