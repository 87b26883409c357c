from .command import classify as classify
from .evaluating import evaluate as evaluate
from .result import Evaluation as Evaluation
