"""The scan statistic: where residuals agree with their neighbours more than noise would.

Weighted residuals w·r and their weights w are summed into the cells of a grid, and then over
windows of 1, 2, 4, ... cells a side that overlap by half. A window with sums S and W has the
*gain* S²/W: what a constant over it would take off the sum of squares. Under noise a gain is the
variance times χ² on one degree of freedom, so the largest of m is near 2·ln(m) variances.

The grid is the first `dimensions` axes of an array. A further axis counts series.
"""

import numpy as np

_TINY = 1e-30  # keeps an empty window's gain at 0, in single precision too


def strongest_window(
    sums: np.ndarray, weights: np.ndarray, dimensions: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each series the largest gain, and its window's middle, counted in cells."""
    grid, series = sums.shape[:dimensions], sums.shape[-1]
    levels = [(1, 1, _gains(sums, weights))]
    stride = 1
    while max(sums.shape[:dimensions]) > 2:
        sums, weights = _paired(sums, dimensions), _paired(weights, dimensions)
        levels.append((2 * stride, stride, _gains(sums, weights)))
        sums, weights, stride = (
            _every_other(sums, dimensions),
            _every_other(weights, dimensions),
            2 * stride,
        )
    tops = np.array([gains.reshape(-1, series).max(axis=0) for *_, gains in levels])
    best, middle = tops.argmax(axis=0), np.zeros((dimensions, series))
    for level, (width, stride, gains) in enumerate(levels):
        if len(own := np.flatnonzero(best == level)):
            places = gains.reshape(-1, series)[:, own].argmax(axis=0)
            corner = np.array(np.unravel_index(places, gains.shape[:dimensions])) * stride
            middle[:, own] = (corner + np.minimum(corner + width, np.array(grid)[:, None]) - 1) / 2
    return tops.max(axis=0), middle


def denoised(sums: np.ndarray, weights: np.ndarray, threshold: float) -> np.ndarray:
    """For one series, each cell's residual as far as it stands clear of the noise, and else 0.

    From fine to coarse, the cells of a window whose gain passes the `threshold` take their own
    means and leave the sums. So strong features keep their detail, and faint ones are averaged."""
    dimensions, shape = sums.ndim, sums.shape
    estimate, cells = np.zeros(shape), np.ix_(*map(np.arange, shape))
    for level in range(max(shape).bit_length()):
        clear = _gains(_paired(sums, dimensions), _paired(weights, dimensions)) > threshold
        covered = np.flip(_paired(np.flip(clear), dimensions))
        if (taken := covered | (_gains(sums, weights) > threshold)).any():
            means = np.where(taken, sums / (weights + _TINY), 0)
            estimate += np.where(estimate == 0, means[tuple(c >> level for c in cells)], 0)
            sums, weights = np.where(taken, 0, sums), np.where(taken, 0, weights)
        sums, weights = (_every_other(_paired(a, dimensions), dimensions) for a in (sums, weights))
    return estimate


def _gains(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    gains = sums * (1 / (weights + _TINY))
    gains *= sums
    return np.asarray(gains)


def _paired(cells: np.ndarray, dimensions: int) -> np.ndarray:
    """The sums over the window of two cells a side that begins at each cell."""
    for axis in range(dimensions):
        old = cells.swapaxes(0, axis)
        new = (cells := np.empty(cells.shape, cells.dtype)).swapaxes(0, axis)
        np.add(old[:-1], old[1:], out=new[:-1])
        new[-1] = old[-1]
    return cells


def _every_other(windows: np.ndarray, dimensions: int) -> np.ndarray:
    """Those that do not overlap, which are the cells of the next level."""
    return windows[(slice(None, None, 2),) * dimensions]
