"""`classify`: how well features predict an outcome in patients that the model never saw."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
