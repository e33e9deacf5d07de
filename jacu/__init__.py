"""Phone-like units from untranscribed speech."""

import lazy_loader

# Names load on first use, from the list in __init__.pyi, so that `jacu --help` needs no JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
