from .fitted import Model as Model
from .storage import load_model as load_model
from .storage import save_model as save_model
