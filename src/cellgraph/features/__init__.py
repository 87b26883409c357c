"""Named numbers that describe a cell graph and its tissue, a module per family."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
