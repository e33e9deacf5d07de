"""Scores of units against phones."""

from jacu.metrics.boundaries import BoundaryScores, boundary_scores, count_hits
from jacu.metrics.edits import edit_distance
from jacu.metrics.information import Agreement, agreement, entropy_bits, joint_counts

__all__ = [
    "Agreement",
    "BoundaryScores",
    "agreement",
    "boundary_scores",
    "count_hits",
    "edit_distance",
    "entropy_bits",
    "joint_counts",
]
