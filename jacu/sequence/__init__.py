"""Paths through hidden Markov models."""

from jacu.sequence.posteriors import log_likelihood, state_posteriors
from jacu.sequence.transitions import (
    Transitions,
    estimate_transitions,
    matrix_transitions,
    uniform_transitions,
)
from jacu.sequence.viterbi import viterbi

__all__ = [
    "Transitions",
    "estimate_transitions",
    "log_likelihood",
    "matrix_transitions",
    "state_posteriors",
    "uniform_transitions",
    "viterbi",
]
