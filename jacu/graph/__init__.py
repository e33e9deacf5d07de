"""Neighbour graphs, their eigenvectors, and rotations of those."""

from jacu.graph.eigen import Eigenpairs, leading_eigenpairs
from jacu.graph.givens import Rotation, best_angle, givens_rotation, polar_rotation
from jacu.graph.neighbors import Neighbors, approximate_neighbors, exact_neighbors
from jacu.graph.similarity import local_similarity, normalized_affinity
from jacu.graph.sparse import Graph, degrees, multiply, multiply_rounded, to_dense
from jacu.graph.symmetry import reverse_edges, symmetrize

__all__ = [
    "Eigenpairs",
    "Graph",
    "Neighbors",
    "Rotation",
    "approximate_neighbors",
    "best_angle",
    "degrees",
    "exact_neighbors",
    "givens_rotation",
    "leading_eigenpairs",
    "local_similarity",
    "multiply",
    "multiply_rounded",
    "normalized_affinity",
    "polar_rotation",
    "reverse_edges",
    "symmetrize",
    "to_dense",
]
