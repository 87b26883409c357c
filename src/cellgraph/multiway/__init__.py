"""Tensors to factors: SVD, Tucker, CP, and coupled factorisation of a tensor with a matrix."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
