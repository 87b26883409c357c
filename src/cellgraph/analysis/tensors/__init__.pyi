from .command import tensor as tensor
from .result import Factorisation as Factorisation
