"""Word vectors from your own text, in one pass. A model is a sum: update it, merge it, make it forget."""

import lazy_loader

# The names in __init__.pyi are imported on first use, so --help and queries do not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
