"""From points to clusters."""

from jacu.cluster.search import Search, find_neighbors
from jacu.cluster.thesis import Clustering, cluster_points

__all__ = ["Clustering", "Search", "cluster_points", "find_neighbors"]
