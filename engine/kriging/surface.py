"""Ordinary kriging (Matheron 1963) in its dual form: one solve, and then a weighted sum for each cell."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.spatial import cKDTree

from ..geo import sites
from ..runtime.kernels import fused_kernel
from .variogram import FAMILIES, SPHERICAL, Variogram, correlate

MAX_GLOBAL = 2000  # more points are kriged in patches, each from the points nearest to it
_PATCH_POINTS, _NEIGHBOURHOOD = 48, 256  # the most points in a patch, and how many it is kriged from
_CACHED_PATCHES = 4096
_CHUNK, _BLOCK_ROWS = 256, 128  # cells, and rows of a matrix, that are worked on at once
_JITTER = 1e-10  # of the sill, on the diagonal: without a nugget the matrix may be singular
_NEGLIGIBLE = 1e-15  # products of smaller entries would be subnormal, which is slow
# Single precision is twice as fast, and loses under 1e-5 of the sill in a system that is this well conditioned.
_MAX_FLOAT32_ENTRY = 20
_X, _Y, _Z = range(3)


class Surface:
    def __init__(self, places: np.ndarray, values: np.ndarray, variogram: Variogram) -> None:
        """Points that coincide count as one, with their mean."""
        site = sites(places)
        self.places = places[np.unique(site, return_index=True)[1]]
        self.values = np.bincount(site, values) / np.bincount(site)
        self.variogram = variogram
        self._system = lru_cache(maxsize=_CACHED_PATCHES)(self._solve)

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.places, _PATCH_POINTS)

    @cached_property
    def _patches(self) -> cKDTree:
        """The centres of the leaves of the points' k-d tree."""
        nodes, centres = [self._tree.tree], []
        while nodes:
            node = nodes.pop()
            if node.lesser is None:
                centres.append(self.places[node.indices].mean(axis=0))
            else:
                nodes += [node.lesser, node.greater]
        return cKDTree(centres)

    def _solve(self, patch: int | None) -> _System:
        """For one patch, or for all the points."""
        if patch is None:
            return _System(self.places, self.values, self.variogram)
        _, near = self._tree.query(self._patches.data[patch], _NEIGHBOURHOOD)
        return _System(self.places[near], self.values[near], self.variogram)

    def _by_patch(self, places: np.ndarray) -> Iterator[tuple[_System, np.ndarray]]:
        """Each system that is needed, and which of the places it serves."""
        known = np.flatnonzero(np.isfinite(places @ np.ones(3)))  # a quick sum, which any NaN spoils
        if len(self.values) <= MAX_GLOBAL:
            yield self._system(None), known
            return
        _, patches = self._patches.query(places[known])
        order = np.argsort(patches, kind="stable")
        used, first = np.unique(patches[order], return_index=True)
        for patch, members in zip(used.tolist(), np.split(known[order], first[1:])):
            yield self._system(patch), members

    def estimate(self, places: np.ndarray) -> np.ndarray:
        """The smooth part: on a point itself, it leaves out that point's nugget."""
        estimates = np.full(len(places), np.nan)
        for system, members in self._by_patch(places):
            estimates[members] = system.estimate(places if len(members) == len(places) else places[members])
        return estimates

    def variance(self, places: np.ndarray) -> np.ndarray:
        variances = np.full(len(places), np.nan)
        for system, members in self._by_patch(places):
            variances[members] = system.variance(places[members])
        return variances


class _System:
    """The kriging equations of some points. Distances are in ranges, and covariances in shares of the sill."""

    def __init__(self, places: np.ndarray, values: np.ndarray, variogram: Variogram) -> None:
        self._variogram, self._family = variogram, FAMILIES.index(variogram.family)
        self._partial_sill = variogram.partial_sill / (variogram.sill or 1)
        # Sorted, so that those in range of a row of cells lie together.
        order = np.argsort(places[:, _Y], kind="stable")
        places, values = places[order], values[order]
        self._origin = places.mean(axis=0)
        self._axes = self._in_ranges(places)
        solved = cho_solve((self._cholesky_factor(), True), np.column_stack([values, np.ones(len(values))]))
        solved_values, self._solved_ones = solved.T  # C⁻¹z and C⁻¹1, for the covariance matrix C
        self._mean = solved_values.sum() / self._solved_ones.sum()
        self._weights = (solved_values - self._mean * self._solved_ones) * self._partial_sill

    def _in_ranges(self, places: np.ndarray) -> np.ndarray:
        axes = np.subtract(places.T, self._origin[:, None], order="C")
        axes /= self._variogram.range
        return axes

    def _cholesky_factor(self) -> np.ndarray:
        covariance = _correlations(self._axes, self._axes, self._family) * self._partial_sill
        np.fill_diagonal(covariance, 1 + _JITTER)
        return np.linalg.cholesky(covariance)

    def estimate(self, places: np.ndarray) -> np.ndarray:
        return _weighted_sums(self._axes, self._in_ranges(places), self._family, self._weights) + self._mean

    def _inverse_cholesky_factor(self) -> np.ndarray:
        factor = self._cholesky_factor()
        inverse = solve_triangular(factor, np.eye(len(factor)), lower=True)
        inverse[np.abs(inverse) < _NEGLIGIBLE] = 0
        return np.ascontiguousarray(
            inverse, np.float32 if np.abs(inverse).max() < _MAX_FLOAT32_ENTRY else float
        )

    @cached_property
    def _cached_inverse_cholesky_factor(self) -> np.ndarray:
        return self._inverse_cholesky_factor()

    def variance(self, places: np.ndarray) -> np.ndarray:
        """1 − cᵀC⁻¹c + (1 − 1ᵀC⁻¹c)² / 1ᵀC⁻¹1 of the sill, for a place's covariances c with the points."""
        count = len(self._weights)
        # Patches are many and quick to solve again; keeping theirs would take gigabytes.
        inverse = (
            self._cached_inverse_cholesky_factor
            if count > _NEIGHBOURHOOD
            else self._inverse_cholesky_factor()
        )
        axes, shares = self._in_ranges(places), np.empty(len(places))
        for start in range(0, len(places), _CHUNK):
            cells = axes[:, start : start + _CHUNK].copy()
            first, last = _in_range(self._axes[_Y], cells[_Y], self._family)
            correlations = _correlations(self._axes[:, first:last].copy(), cells, self._family)
            weight_of_mean = 1 - self._partial_sill * (self._solved_ones[first:last] @ correlations)
            share = 1 + weight_of_mean**2 / self._solved_ones.sum()
            correlations = correlations.astype(inverse.dtype, copy=False)
            for row in range(first, count, _BLOCK_ROWS):  # in blocks, which skips the triangle of zeros
                end = row + _BLOCK_ROWS
                solved = inverse[row:end, first : min(end, last)] @ correlations[: end - first]
                share -= self._partial_sill**2 * np.einsum("ij,ij->j", solved, solved)
            shares[start : start + _CHUNK] = share
        return np.maximum(shares, 0) * self._variogram.sill


@fused_kernel
def _in_range(points: np.ndarray, cells: np.ndarray, family: int) -> tuple[int, int]:
    """The slice of the points within range of any cell, by one coordinate in which the points are sorted."""
    if family != SPHERICAL:  # the others never fall to zero
        return 0, len(points)
    low, high, first, last = np.inf, -np.inf, 0, 0
    for cell in cells:
        low, high = min(low, cell), max(high, cell)
    for point in points:  # branch-free, for speed
        first, last = first + (point < low - 1), last + (point < high + 1)
    return first, last


@fused_kernel
def _correlate_with(
    points: np.ndarray, point: int, cells: np.ndarray, start: int, family: int, out: np.ndarray
) -> None:
    x, y, z = cells[_X, start:], cells[_Y, start:], cells[_Z, start:]
    own_x, own_y, own_z = points[_X, point], points[_Y, point], points[_Z, point]
    for cell in range(len(out)):
        out[cell] = (x[cell] - own_x) ** 2 + (y[cell] - own_y) ** 2 + (z[cell] - own_z) ** 2
    correlate(family, out)


@fused_kernel
def _correlations(points: np.ndarray, cells: np.ndarray, family: int) -> np.ndarray:
    correlations = np.empty((points.shape[1], cells.shape[1]))
    for point in range(len(correlations)):
        _correlate_with(points, point, cells, 0, family, correlations[point])
    return correlations


@fused_kernel
def _weighted_sums(points: np.ndarray, cells: np.ndarray, family: int, weights: np.ndarray) -> np.ndarray:
    sums, scratch = np.zeros(cells.shape[1]), np.empty(2 * _CHUNK)
    for start in range(0, len(sums), len(scratch)):
        totals = sums[start : start + len(scratch)]
        correlations = scratch[: len(totals)]
        first, last = _in_range(points[_Y], cells[_Y, start : start + len(totals)], family)
        for point in range(first, last):
            _correlate_with(points, point, cells, start, family, correlations)
            weight = weights[point]
            for cell in range(len(totals)):
                totals[cell] += weight * correlations[cell]
    return sums
