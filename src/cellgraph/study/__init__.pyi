from .drafting import draft_study as draft_study
from .result import Study as Study
from .simulated import demo as demo
from .workflow import run as run
