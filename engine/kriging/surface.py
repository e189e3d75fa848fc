"""Ordinary kriging in its dual form: one solve, and then a weighted sum for each cell."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.spatial import cKDTree

from ..runtime.kernels import fused_kernel
from .space import sites
from .variogram import FAMILIES, Variogram, correlate

MAX_GLOBAL = 2000  # more points are kriged in patches, each from the points nearest to it
_PATCH, _NEIGHBOURHOOD = 48, 256
_CHUNK = 256


class Surface:
    def __init__(self, places: np.ndarray, values: np.ndarray, variogram: Variogram) -> None:
        """Points that coincide count as one, with their mean."""
        site = sites(places)
        self.places = places[np.unique(site, return_index=True)[1]]
        self.values = np.bincount(site, values) / np.bincount(site)
        self.variogram = variogram
        self._system = lru_cache(maxsize=4096)(self._solve)

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.places, _PATCH)

    @cached_property
    def _patches(self) -> cKDTree:
        nodes, centres = [self._tree.tree], []
        while nodes:
            node = nodes.pop()
            if node.lesser is None:
                centres.append(self.places[node.indices].mean(axis=0))
            else:
                nodes += [node.lesser, node.greater]
        return cKDTree(centres)

    def _solve(self, patch: int) -> _System:
        near = slice(None) if patch < 0 else self._tree.query(self._patches.data[patch], _NEIGHBOURHOOD)[1]
        return _System(self.places[near], self.values[near], self.variogram)

    def _by_patch(self, places: np.ndarray) -> Iterator[tuple[_System, np.ndarray]]:
        known = np.flatnonzero(np.isfinite(places @ np.ones(3)))
        if len(self.values) <= MAX_GLOBAL:
            yield self._system(-1), known
            return
        patches = self._patches.query(places[known])[1]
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
    """Works in ranges, and in shares of the sill."""

    def __init__(self, places: np.ndarray, values: np.ndarray, variogram: Variogram) -> None:
        self._variogram, self._family = variogram, FAMILIES.index(variogram.family)
        self._share = variogram.partial_sill / (variogram.sill or 1)
        order = np.argsort(
            places[:, 1], kind="stable"
        )  # so that those in range of a row of cells lie together
        places, values = places[order], values[order]
        self._origin = places.mean(axis=0)
        self._axes = self._in_ranges(places)
        solved = cho_solve((self._factor(), True), np.column_stack([values, np.ones(len(values))]))
        self._of_ones = solved[:, 1]
        self._mean = solved[:, 0].sum() / self._of_ones.sum()
        self._weights = (solved[:, 0] - self._mean * self._of_ones) * self._share

    def _in_ranges(self, places: np.ndarray) -> np.ndarray:
        axes = np.subtract(places.T, self._origin[:, None], order="C")
        axes /= self._variogram.range
        return axes

    def _factor(self) -> np.ndarray:
        covariance = _correlations(self._axes, self._axes, self._family) * self._share
        np.fill_diagonal(covariance, 1 + 1e-10)
        return np.linalg.cholesky(covariance)

    def estimate(self, places: np.ndarray) -> np.ndarray:
        return _weighted_sums(self._axes, self._in_ranges(places), self._family, self._weights) + self._mean

    def _inverse_factor(self) -> np.ndarray:
        factor = self._factor()
        inverse = solve_triangular(factor, np.eye(len(factor)), lower=True)
        inverse[np.abs(inverse) < 1e-15] = 0  # their products would be subnormal, which is slow
        # Single precision is twice as fast, and loses under 1e-5 of the sill in a well-conditioned system.
        return np.ascontiguousarray(inverse, np.float32 if np.abs(inverse).max() < 20 else float)

    @cached_property
    def _kept_inverse_factor(self) -> np.ndarray:
        return self._inverse_factor()

    def variance(self, places: np.ndarray) -> np.ndarray:
        count = len(self._weights)
        # Patches are many and quick to solve again; keeping theirs would take gigabytes.
        inverse = self._kept_inverse_factor if count > _NEIGHBOURHOOD else self._inverse_factor()
        axes, shares = self._in_ranges(places), np.empty(len(places))
        for start in range(0, len(places), _CHUNK):
            cells = axes[:, start : start + _CHUNK].copy()
            first, last = _in_range(self._axes[1], cells[1], self._family)
            near = _correlations(self._axes[:, first:last].copy(), cells, self._family)
            left = 1 + (1 - self._share * (self._of_ones[first:last] @ near)) ** 2 / self._of_ones.sum()
            near = near.astype(inverse.dtype, copy=False)
            for row in range(first, count, 128):  # in bands, which skips the triangle of zeros
                whitened = inverse[row : row + 128, first : min(row + 128, last)] @ near[: row + 128 - first]
                left -= self._share**2 * np.einsum("ij,ij->j", whitened, whitened)
            shares[start : start + _CHUNK] = left
        return np.maximum(shares, 0) * self._variogram.sill


@fused_kernel
def _in_range(points: np.ndarray, cells: np.ndarray, family: int) -> tuple[int, int]:
    """By one coordinate, in which the points are sorted. Only the spherical family falls to zero."""
    if family:
        return 0, len(points)
    low, high, first, last = np.inf, -np.inf, 0, 0
    for cell in cells:
        low, high = min(low, cell), max(high, cell)
    for point in points:
        first, last = first + (point < low - 1), last + (point < high + 1)
    return first, last


@fused_kernel
def _correlate_with(
    points: np.ndarray, point: int, cells: np.ndarray, start: int, family: int, out: np.ndarray
) -> None:
    x, y, z = cells[0, start:], cells[1, start:], cells[2, start:]
    own_x, own_y, own_z = points[0, point], points[1, point], points[2, point]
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
        first, last = _in_range(points[1], cells[1, start : start + len(totals)], family)
        for point in range(first, last):
            _correlate_with(points, point, cells, start, family, correlations)
            weight = weights[point]
            for cell in range(len(totals)):
                totals[cell] += weight * correlations[cell]
    return sums
