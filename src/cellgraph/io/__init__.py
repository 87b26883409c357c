"""Files, DataFrames, AnnData and networkx, to and from the core types."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
