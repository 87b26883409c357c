from .command import correlate as correlate
from .maps import correlate_cohort as correlate_cohort
from .result import Correlation as Correlation
