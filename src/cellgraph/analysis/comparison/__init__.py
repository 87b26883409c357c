"""Which features differ with the outcome, by how much, and whether density explains it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
