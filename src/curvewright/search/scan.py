"""The scan statistic: where residuals agree with their neighbours more than noise would.

Weighted residuals w·r and their weights w are summed into the cells of a grid, and then over
windows of 1, 2, 4, ... cells a side that overlap by half. A window with sums S and W has the
*gain* S²/W: what a constant over it would take off the sum of squares. Under noise a gain is the
variance times χ² on one degree of freedom, so the largest of m is near 2·ln(m) variances.

The grid is the last `dimensions` axes of an array. Any axes before those count series.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

_TINY = 1e-300  # keeps an empty window's gain at 0


def strongest_window(
    sums: np.ndarray, weights: np.ndarray, dimensions: int
) -> tuple[np.ndarray, np.ndarray]:
    """The largest gain, and its window's middle as a cell's number along each dimension."""
    series = sums.shape[: sums.ndim - dimensions]
    best, middle = np.zeros(series), np.zeros((dimensions, *series))
    for width, stride, window_sums, window_weights in _windows(sums, weights, dimensions):
        gains = np.square(window_sums)
        gains *= 1 / (window_weights + _TINY)
        flat = gains.reshape(*series, -1)
        place = flat.argmax(axis=-1)
        top = np.take_along_axis(flat, place[..., None], -1)[..., 0]
        corner = np.array(np.unravel_index(place, gains.shape[len(series) :]))
        middle = np.where(top > best, corner * stride + (width - 1) / 2, middle)
        best = np.fmax(best, top)
    return best, middle


def denoised(sums: np.ndarray, weights: np.ndarray, threshold: float) -> np.ndarray:
    """For one series, each cell's residual as far as it stands clear of the noise, and else 0.

    From fine to coarse, the cells of a window whose gain passes the `threshold` take their own
    means and leave the sums. So strong features keep their detail, and faint ones are averaged."""
    dimensions, shape = sums.ndim, sums.shape
    estimate, cells = np.zeros(shape), np.ix_(*map(np.arange, shape))
    for level in range(max(shape).bit_length()):
        taken = sums**2 > threshold * weights
        clear = _paired(sums, dimensions) ** 2 > threshold * _paired(weights, dimensions)
        for axis in np.flatnonzero(np.array(sums.shape) > 1):
            margin = [(0, 0)] * dimensions
            margin[axis] = (1, 1)
            clear = _along(np.pad(clear, margin), int(axis))
        taken |= clear
        if taken.any():
            means = np.where(taken, sums / (weights + _TINY), 0)
            estimate += np.where(estimate == 0, means[tuple(c >> level for c in cells)], 0)
            sums, weights = np.where(taken, 0, sums), np.where(taken, 0, weights)
        sums, weights = _halved(sums, dimensions), _halved(weights, dimensions)
    return estimate


def _windows(
    sums: np.ndarray, weights: np.ndarray, dimensions: int
) -> Iterator[tuple[int, int, np.ndarray, np.ndarray]]:
    """For each width, the cells from one window to the next, and the windows' sums."""
    yield 1, 1, sums, weights
    stride = 1
    while max(sums.shape[-dimensions:]) > 2:
        yield 2 * stride, stride, _paired(sums, dimensions), _paired(weights, dimensions)
        sums, weights = _halved(sums, dimensions), _halved(weights, dimensions)
        stride *= 2


def _part(cells: np.ndarray, axis: int, *ends: int | None) -> np.ndarray:
    index: list[Any] = [slice(None)] * cells.ndim
    index[axis] = slice(*ends)
    return cells[tuple(index)]


def _along(cells: np.ndarray, axis: int) -> np.ndarray:
    return np.asarray(_part(cells, axis, None, -1) + _part(cells, axis, 1, None))


def _paired(cells: np.ndarray, dimensions: int) -> np.ndarray:
    """The sums over every window of two cells a side."""
    for axis in range(-dimensions, 0):
        cells = _along(cells, axis) if cells.shape[axis] > 1 else cells
    return cells


def _halved(cells: np.ndarray, dimensions: int) -> np.ndarray:
    """Cells of twice the size. An odd one at the end stays alone."""
    for axis in range(-dimensions, 0):
        odd, cells = _part(cells, axis, 1, None, 2), _part(cells, axis, None, None, 2).copy()
        _part(cells, axis, odd.shape[axis])[...] += odd
    return cells
