"""Non-negative factorisations."""

from jacu.nmf.trifactor import Trifactorization, trifactorize

__all__ = ["Trifactorization", "trifactorize"]
