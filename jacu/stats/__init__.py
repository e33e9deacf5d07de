"""Centroids and Gaussians."""

from jacu.stats.gaussians import (
    Gaussians,
    density_coefficients,
    fit_gaussians,
    label_moments,
    log_densities,
)
from jacu.stats.kmeans import kmeans, label_means, nearest_centroid
from jacu.stats.pca import Components, principal_components

__all__ = [
    "Components",
    "Gaussians",
    "density_coefficients",
    "fit_gaussians",
    "kmeans",
    "label_means",
    "label_moments",
    "log_densities",
    "nearest_centroid",
    "principal_components",
]
