"""A pass over a long series, shared among threads.

The native loop calls it as it would a kernel. The blocks depend on the length alone, and their
sums are added in order, so the number of threads does not change a bit of the result.
"""

import numpy as np

from curvewright.engine.callbacks import Callbacks
from curvewright.engine.kernels import triangle
from curvewright.engine.points import BLOCK, Points, blocks_of
from curvewright.engine.record import address
from curvewright.engine.threads import run_all

_MOST_BLOCKS = 32


class SharedPasses(Callbacks):
    def __init__(self, points: Points) -> None:
        super().__init__()
        self.points = points
        size = max(2 * BLOCK, points.count // _MOST_BLOCKS // BLOCK * BLOCK)
        self.records = [points.record(block) for block in blocks_of(points.count, size)]

    def address(self, name: str) -> int:
        points, size = self.points, self.points.program.size
        weighted = points.root_weights is not None
        kernel = points.program.function(name, bulk=True, weighted=weighted, **points.summing)
        sums = np.zeros((len(self.records), 1 + size + triangle(size)))
        work = [(record, address(row)) for record, row in zip(self.records, sums, strict=True)]

        def fill(theta: int, scale: int, total: np.ndarray) -> None:
            run_all(lambda item: kernel(item[0], theta, scale, item[1]), work)
            with np.errstate(all="ignore"):
                sums.sum(axis=0, out=total)

        return self.address_of(fill, sums.shape[1])
