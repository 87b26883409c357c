from .differences import group_differences as group_differences
from .differences import q_values as q_values
from .outcomes import Outcome as Outcome
from .survival import CoxFit as CoxFit
from .survival import concordance as concordance
from .survival import fit_cox as fit_cox
from .survival import kaplan_meier as kaplan_meier
