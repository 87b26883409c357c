from .command import compare as compare
from .result import Comparison as Comparison
from .testing import compare_cohort as compare_cohort
