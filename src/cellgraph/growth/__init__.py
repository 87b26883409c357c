"""Simulate the growth and clefts of a gland, and compare them with a real one."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
