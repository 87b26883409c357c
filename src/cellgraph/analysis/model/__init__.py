"""A model as data: what it was fitted to, how it is stored, and its predictions."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
